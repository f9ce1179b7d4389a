#include <isokern/runtime/sky.hpp>

#include "binding.hpp"

namespace isokern::python {
namespace {

using Rows = std::tuple<Buffer<const double>, Buffer<const double>, Buffer<const double>,
                        Buffer<const std::int32_t>>;
/// The data, and then the randoms if there are any.
using Sample = std::vector<Rows>;

runtime::SkyRows to_rows(const Rows& rows) {
  const auto& [ra, dec, weight, patch] = rows;
  return {view(ra), view(dec), view(weight), view(patch)};
}

runtime::SkySample to_sample(const Sample& sample) {
  return {to_rows(sample.at(0)),
          sample.size() > 1 ? std::optional(to_rows(sample[1])) : std::nullopt};
}

void add_term(nb::dict& result, const std::string& name, const sky::PairTotals& totals,
              bool weighted) {
  std::vector<std::int64_t> counts;
  std::vector<double> weights;
  for (std::size_t bin = 0; bin < totals.bins(); ++bin) {
    counts.push_back(totals.count(bin));
    weights.push_back(totals.weight(bin));
  }
  if (counts.empty()) return;
  result[name.c_str()] = to_numpy(std::move(counts));
  if (weighted) result[(name + "_w").c_str()] = to_numpy(std::move(weights));
}

nb::dict correlate(const std::string& backend, const Sample& first, const Sample& second,
                   std::vector<double> edges, int estimator_number, bool self_pairs,
                   std::optional<std::int64_t> jackknife, int cross_patch_weight,
                   const Stop& stop) {
  const auto estimator = static_cast<sky::Estimator>(estimator_number);
  const sky::Bins bins(std::move(edges));
  runtime::CorrelationJob job{.first = to_sample(first),
                              .self_pairs = self_pairs,
                              .progress = [&](double /*done*/) { stop.check(); }};
  if (!second.empty()) job.second = to_sample(second);
  std::vector<std::vector<std::int32_t>> labels;
  const runtime::Correlation totals = without_gil([&] {
    if (jackknife) labels = runtime::assign_patches(job, *jackknife);
    return runtime::correlate(runtime::parse_backend(backend), job, bins);
  });

  nb::dict result;
  result["warnings"] = totals.warnings;
  add_term(result, "dd", totals.dd, totals.weighted());
  add_term(result, "dr", totals.dr, totals.weighted());
  if (job.second) add_term(result, "rd", totals.rd, totals.weighted());
  add_term(result, "rr", totals.rr, totals.weighted());
  if (!totals.has_randoms()) return result;
  result["omega"] = to_numpy(sky::omega(estimator, totals.terms()));
  if (!labels.empty()) result["patch"] = to_numpy(std::move(labels[0]));
  if (!labels.empty()) result["random_patch"] = to_numpy(std::move(labels[1]));
  if (totals.rr.patches() == 0) return result;
  const auto scatter = without_gil([&] {
    return sky::Jackknife(estimator, totals.terms(),
                          static_cast<sky::CrossPatchWeight>(cross_patch_weight));
  });
  result["omega_err"] = to_numpy(scatter.errors());
  if (bins.size() > sky::Jackknife::max_covariance_bins) return result;
  result["covariance"] = to_numpy(without_gil([&] { return scatter.covariance(); }));
  return result;
}

}  // namespace

void bind_sky(nb::module_& core) {
  core.def("correlate", correlate, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none(), nb::arg(), nb::arg());
}

}  // namespace isokern::python
