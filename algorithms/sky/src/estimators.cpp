#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/error.hpp>
#include <isokern/sky/estimators.hpp>
#include <isokern/sky/patches.hpp>

#include "estimate.hpp"
#include "shared_points.hpp"

namespace isokern::sky {
namespace {

namespace core = isokern::detail;

/// The pairs of one estimate: none within `patch`, and those that cross its border times `kept`.
struct LeftOut {
  int patch;
  double kept = 0;
};

std::vector<double> shares(const PairTotals& totals, std::size_t bins, LeftOut left_out) {
  core::require(totals.bins() == bins, "a term has ", totals.bins(), " bins, expected ", bins);
  const auto [patch, kept] = left_out;
  const double all = totals.total_weight(patch) + kept * totals.total_crossing_weight(patch);
  std::vector<double> values(bins);
  for (std::size_t bin = 0; bin < bins; ++bin) {
    values[bin] = (totals.weight(bin, patch) + kept * totals.crossing_weight(bin, patch)) / all;
  }
  return values;
}

std::vector<double> estimates(Estimator estimator, const Terms& terms, LeftOut left_out) {
  const std::size_t bins = terms.dd.bins();
  std::vector<double> values = shares(terms.dd, bins, left_out);
  const std::vector<double> dr = shares(terms.dr, bins, left_out);
  const std::vector<double> rd = shares(terms.rd, bins, left_out);
  const std::vector<double> rr = shares(terms.rr, bins, left_out);
  for (std::size_t k = 0; k < bins; ++k) {
    values[k] = detail::estimate(estimator, values[k], dr[k], rd[k], rr[k]);
  }
  return values;
}

/// A term may have been counted with its catalogues in either order. The mixed one tells which go
/// together: it holds one sample's data and the other's randoms.
detail::Samples samples_of(const Terms& terms) {
  const detail::RawTotals& dd = detail::raw(terms.dd);
  const detail::RawTotals& dr = detail::raw(terms.dr);
  const detail::RawTotals& rr = detail::raw(terms.rr);
  const auto is_mixed = [&](const detail::CatalogueSummary& summary) {
    return detail::same_rows(summary, dr.first) || detail::same_rows(summary, dr.second);
  };
  detail::Samples samples{&dd.first, &rr.first, &dd.second, &rr.second, dd.box};
  if (!is_mixed(dd.first) && is_mixed(dd.second)) std::swap(samples.data, samples.cross);
  if (!is_mixed(rr.second) && is_mixed(rr.first)) std::swap(samples.randoms, samples.cross_randoms);
  return samples;
}

}  // namespace

std::vector<double> omega(Estimator estimator, const Terms& terms, int left_out) {
  const core::DefaultFloatingPoint mode;
  detail::require_overlap(samples_of(terms));
  return estimates(estimator, terms, {left_out});
}

Jackknife::Jackknife(Estimator estimator, const Terms& terms, CrossPatchWeight cross_patch_weight) {
  const core::DefaultFloatingPoint mode;
  std::vector<int> occupied;
  for (int patch = 0; patch < max_patches; ++patch) {
    if (terms.dd.occupies(patch) || terms.rr.occupies(patch)) occupied.push_back(patch);
  }
  detail::require_two_patches(occupied.size());
  detail::require_overlap_and_same_patches(samples_of(terms));
  const double kept = detail::kept_weight(cross_patch_weight, occupied.size());
  omega_.values = estimates(estimator, terms, {PairTotals::no_patch});
  for (const int patch : occupied) {
    const std::vector<double> sample = estimates(estimator, terms, {patch, kept});
    omega_.patches.push_back(std::to_string(patch));
    omega_.samples.insert(omega_.samples.end(), sample.begin(), sample.end());
  }
}

}  // namespace isokern::sky
