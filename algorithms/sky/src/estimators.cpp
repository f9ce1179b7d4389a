#include <algorithm>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/detail/math.hpp>
#include <isokern/core/error.hpp>
#include <isokern/sky/estimators.hpp>
#include <isokern/sky/patches.hpp>
#include <numbers>
#include <numeric>
#include <span>

#include "shared_points.hpp"

namespace isokern::sky {
namespace {

namespace core = isokern::detail;

double estimate(Estimator estimator, double dd, double dr, double rd, double rr) {
  const auto undefined = core::canonical_nan<double>();
  double value = undefined;
  switch (estimator) {
    case Estimator::landy_szalay: value = (dd - (dr + rd) + rr) / rr; break;
    case Estimator::natural: value = dd / rr - 1; break;
    case Estimator::davis_peebles: value = dd / dr - 1; break;
    case Estimator::hamilton: value = rr == 0 ? undefined : dd * rr / (dr * rd) - 1; break;
  }
  return core::is_finite(value) ? value : undefined;
}

/// The pairs of one estimate: none within `patch`, and those that cross its border times `kept`.
struct LeftOut {
  int patch;
  double kept = 0;
};

double kept_weight(CrossPatchWeight choice, int patches) {
  switch (choice) {
    case CrossPatchWeight::match: return 1 - patches / (2 + std::numbers::sqrt2 * (patches - 1));
    case CrossPatchWeight::mean: return 0.5;
    case CrossPatchWeight::simple: break;
  }
  return 0;
}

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
    values[k] = estimate(estimator, values[k], dr[k], rd[k], rr[k]);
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
  detail::Samples samples{&dd.first, &rr.first, &dd.second, &rr.second};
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

Jackknife::Jackknife(Estimator estimator, const Terms& terms, CrossPatchWeight cross_patch_weight)
    : bins_(terms.dd.bins()) {
  const core::DefaultFloatingPoint mode;
  std::vector<int> occupied;
  for (int patch = 0; patch < max_patches; ++patch) {
    if (terms.dd.occupies(patch) || terms.rr.occupies(patch)) occupied.push_back(patch);
  }
  patches_ = static_cast<int>(occupied.size());
  core::require(patches_ >= 2, "a jackknife needs at least 2 patches, but there are ", patches_);
  detail::require_overlap_and_same_patches(samples_of(terms));
  const double kept = kept_weight(cross_patch_weight, patches_);
  deviations_.resize(bins_ * patches_);
  for (int patch = 0; patch < patches_; ++patch) {
    const std::vector<double> values = estimates(estimator, terms, {occupied[patch], kept});
    for (std::size_t bin = 0; bin < bins_; ++bin) deviations_[bin * patches_ + patch] = values[bin];
  }
  for (std::size_t bin = 0; bin < bins_; ++bin) {
    const auto values = std::span(deviations_).subspan(bin * patches_, patches_);
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / patches_;
    for (double& value : values) value -= mean;
  }
}

double Jackknife::covariance(std::size_t first, std::size_t second) const {
  const double* row = &deviations_[first * patches_];
  const double sum = std::inner_product(row, row + patches_, &deviations_[second * patches_], 0.0);
  return core::canonical(sum * (patches_ - 1) / patches_);
}

std::vector<double> Jackknife::errors() const {
  const core::DefaultFloatingPoint mode;
  std::vector<double> values(bins_);
  for (std::size_t bin = 0; bin < bins_; ++bin) {
    values[bin] = core::canonical(std::sqrt(covariance(bin, bin)));
  }
  return values;
}

std::vector<double> Jackknife::covariance() const {
  const core::DefaultFloatingPoint mode;
  core::require(bins_ <= max_covariance_bins, "a covariance matrix of ", bins_,
                " bins is past the limit of ", max_covariance_bins);
  std::vector<double> matrix(bins_ * bins_);
  for (std::size_t i = 0; i < bins_; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      matrix[i * bins_ + j] = matrix[j * bins_ + i] = covariance(i, j);
    }
  }
  return matrix;
}

}  // namespace isokern::sky
