#include <isokern/runtime/sky.hpp>

#include "calls.hpp"
#include "options.hpp"

namespace isokern::python {
namespace {

using Catalogue = Resident<runtime::SkyCatalogue>;

/// A Catalogue, a tuple of ra, dec, weight and patch, or None.
class Rows {
 public:
  explicit Rows(nb::handle given) : is_given_(!given.is_none()) {
    if (!is_given_ || nb::try_cast(given, sorted_)) return;
    ra_ = buffer<const double>(given[0]);
    dec_ = buffer<const double>(given[1]);
    weight_ = buffer<const double>(given[2]);
    patch_ = buffer<const std::int32_t>(given[3]);
  }

  /// Only within `run`.
  [[nodiscard]] runtime::SkyRows get() const {
    return {view(ra_), view(dec_), view(weight_), view(patch_),
            sorted_ != nullptr ? &sorted_->get() : nullptr};
  }
  [[nodiscard]] std::optional<runtime::SkyRows> if_given() const {
    return is_given_ ? std::optional(get()) : std::nullopt;
  }

 private:
  bool is_given_;
  Catalogue* sorted_ = nullptr;
  Buffer<const double> ra_, dec_, weight_;
  Buffer<const std::int32_t> patch_;
};

std::unique_ptr<Catalogue> make_catalogue(runtime::Backend backend, Stream stream,
                                          nb::handle columns) {
  const Rows rows(columns);
  return Catalogue::made_by([&] { return runtime::sky_catalogue(backend, rows.get()); }, stream);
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

/// `catalogues` are the data, the randoms, the cross sample and its randoms.
nb::dict correlate(runtime::Backend backend, Stream stream, const nb::tuple& catalogues,
                   const Buffer<const double>& edges, const nb::dict& options) {
  const Rows data(catalogues[0]);
  const Rows randoms(catalogues[1]);
  const Rows cross(catalogues[2]);
  const Rows cross_randoms(catalogues[3]);
  const sky::Bins bins({view(edges).begin(), view(edges).end()});
  runtime::CorrelationJob job{.first = {},
                              .options = options_from<runtime::CorrelateOptions>(options),
                              .progress = signal_check()};
  runtime::Correlation totals = run(stream, [&] {
    job.first = {data.get(), randoms.if_given()};
    if (const auto second = cross.if_given()) job.second = {*second, cross_randoms.if_given()};
    return runtime::correlate(backend, job, bins);
  });

  nb::dict result;
  result["warnings"] = totals.warnings;
  add_term(result, "dd", totals.dd, totals.weighted());
  add_term(result, "dr", totals.dr, totals.weighted());
  if (job.second) add_term(result, "rd", totals.rd, totals.weighted());
  add_term(result, "rr", totals.rr, totals.weighted());
  if (!totals.has_randoms()) return result;
  result["omega"] = to_numpy(std::move(totals.omega));
  if (!totals.patches.empty()) {
    result["patch"] = to_numpy(std::move(totals.patches[0]));
    result["random_patch"] = to_numpy(std::move(totals.patches[1]));
  }
  if (!totals.jackknife) return result;
  const sky::Jackknife& scatter = *totals.jackknife;
  result["omega_err"] = to_numpy(scatter.errors());
  if (bins.size() > sky::Jackknife::max_covariance_bins) return result;
  result["covariance"] = to_numpy(run([&] { return scatter.covariance(); }));
  return result;
}

}  // namespace

void bind_sky(nb::module_& core, BackendClass& backend) {
  core.attr("options")["correlate"] = describe_options<runtime::CorrelateOptions>();
  nb::class_<Catalogue>(core, "Catalogue");  // NOLINT(bugprone-unused-raii)
  backend.def("make_catalogue", make_catalogue, nb::arg().none(), nb::arg());
  backend.def("correlate", correlate, nb::arg().none(), nb::arg(), nb::arg(), nb::arg());
}

}  // namespace isokern::python
