#pragma once

// The formulas of the estimators and of the jackknife, for one bin.

#include <isokern/core/detail/math.hpp>
#include <isokern/sky/estimators.hpp>
#include <numbers>

namespace isokern::sky::detail {

inline double finite_or_nan(double value) {
  return isokern::detail::is_finite(value) ? value : isokern::detail::canonical_nan<double>();
}

inline double estimate(Estimator estimator, double dd, double dr, double rd, double rr) {
  auto value = isokern::detail::canonical_nan<double>();
  switch (estimator) {
    case Estimator::landy_szalay: value = (dd - (dr + rd) + rr) / rr; break;
    case Estimator::natural: value = dd / rr - 1; break;
    case Estimator::davis_peebles: value = dd / dr - 1; break;
    case Estimator::hamilton: value = rr == 0 ? value : dd * rr / (dr * rd) - 1; break;
  }
  return finite_or_nan(value);
}

/// What a pair with one member in the patch that is left out still weighs.
inline double kept_weight(CrossPatchWeight choice, std::size_t patches) {
  const auto count = static_cast<double>(patches);
  switch (choice) {
    case CrossPatchWeight::match: return 1 - count / (2 + std::numbers::sqrt2 * (count - 1));
    case CrossPatchWeight::mean: return 0.5;
    case CrossPatchWeight::simple: break;
  }
  return 0;
}

}  // namespace isokern::sky::detail
