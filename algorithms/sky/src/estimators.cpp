#include <algorithm>
#include <isokern/core/detail/math.hpp>
#include <isokern/core/error.hpp>
#include <isokern/sky/estimators.hpp>
#include <isokern/sky/patches.hpp>
#include <numeric>
#include <span>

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

std::vector<double> shares(const PairTotals& totals, std::size_t bins, int left_out) {
  core::require(totals.bins() == bins, "a term has ", totals.bins(), " bins, expected ", bins);
  const double all = totals.total_weight(left_out);
  std::vector<double> values(bins);
  for (std::size_t bin = 0; bin < bins; ++bin) values[bin] = totals.weight(bin, left_out) / all;
  return values;
}

}  // namespace

std::vector<double> omega(Estimator estimator, const Terms& terms, int left_out) {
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

Jackknife::Jackknife(Estimator estimator, const Terms& terms) : bins_(terms.dd.bins()) {
  std::vector<int> occupied;
  for (int patch = 0; patch < max_patches; ++patch) {
    if (terms.dd.occupies(patch) || terms.rr.occupies(patch)) occupied.push_back(patch);
  }
  patches_ = static_cast<int>(occupied.size());
  core::require(patches_ >= 2, "a jackknife needs at least 2 patches, but there are ", patches_);
  deviations_.resize(bins_ * patches_);
  for (int patch = 0; patch < patches_; ++patch) {
    const std::vector<double> values = omega(estimator, terms, occupied[patch]);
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
  std::vector<double> values(bins_);
  for (std::size_t bin = 0; bin < bins_; ++bin) {
    values[bin] = core::canonical(std::sqrt(covariance(bin, bin)));
  }
  return values;
}

std::vector<double> Jackknife::covariance() const {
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
