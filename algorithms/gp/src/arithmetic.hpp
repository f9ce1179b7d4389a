#pragma once

// The arithmetic of one sensor in the dense form, which every schedule shares. With K + noise I = L
// L', a new input's row l solves L l = k, and the weights z solve L z = y - mean. Then
//   mean = prior mean + l.z,  variance = prior variance - l.l,  L's new diagonal^2 = variance +
//   noise,
// so predicting and appending are one computation. Every sum runs through the columns in order.

#include "covariance.hpp"

namespace isokern::gp::detail {

/// A sensor's model as the kernels use it.
struct Prior {
  /// These two and `kernel` describe a simple expression, and `terms` any other.
  double variance;
  double rate;
  double noise;
  double mean;
  const Terms* terms;
  Kernel kernel;
  FilterKind filter;
};

/// `terms` is where the Terms of these `values` are, or null for a simple kernel.
ISOKERN_INLINE Prior make_prior(const Form& form, const double* values, const Terms* terms,
                                FilterKind filter) {
  const Kernel kernel = form.factor[0].kernel;
  const double rate = terms != nullptr ? 0.0 : rate_of(kernel, values[1]);
  return {values[0], rate, values[form.noise()], values[form.mean()], terms, kernel, filter};
}

/// Entries of L under 2^-500 count as 0, for the reason of `negligible_exponent`.
/// `T` is a number or a SIMD vector, here and below.
template <class T>
ISOKERN_INLINE T flush(T entry) {
  if constexpr (core::SimdVector<T>) {
    return ((entry < 0x1p-500) & (entry > -0x1p-500)) ? T{} : entry;
  } else {
    return core::abs(entry) < 0x1p-500 ? 0.0 : entry;
  }
}

/// The s of a simple kernel.
ISOKERN_INLINE double scaled_distance(double rate, const Point& a, const Point& b, int dimensions) {
  const double s = core::abs(a.x[0] - b.x[0]) * rate;
  if (dimensions == 1) return s;
  const double t = (a.x[1] - b.x[1]) * rate;
  const double u = (a.x[2] - b.x[2]) * rate;
  return core::sqrt(core::fma(u, u, core::fma(t, t, s * s)));
}

/// Compiled apart on a GPU, so that simple kernels keep their registers.
ISOKERN_OUT_OF_LINE_ON_GPU double covariance_apart(const Terms* terms, Point a, Point b) {
  return covariance(*terms, a, b);
}

ISOKERN_INLINE double covariance(const Prior& prior, const Point& a, const Point& b,
                                 int dimensions) {
  if (prior.terms != nullptr) return covariance_apart(prior.terms, a, b);
  return prior.variance * correlation(prior.kernel, scaled_distance(prior.rate, a, b, dimensions));
}

/// Before any reading.
ISOKERN_INLINE double variance_at(const Prior& prior, const Point& input) {
  return prior.terms != nullptr ? covariance_apart(prior.terms, input, input) : prior.variance;
}

/// `sum` less one column's term.
template <class T>
ISOKERN_INLINE T eliminate(T sum, T row_entry, T pivot_row_entry) {
  return core::fma(-row_entry, pivot_row_entry, sum);
}

/// Takes one more reading into account, given its entry of the new row and its weight.
template <class T>
ISOKERN_INLINE void condition(T& mean, T& variance, T entry, T weight) {
  mean = core::fma(entry, weight, mean);
  variance = eliminate(variance, entry, entry);
}

/// The latent function at one input, given the readings taken into account so far.
struct Moments {
  double mean;
  double variance;
};

/// The end of a reading's row.
struct Pivot {
  double reciprocal;  ///< Of L's diagonal entry.
  double weight;
  Status status;
};

/// The terms of the log marginal likelihood. 1 / det L is kept as mantissa * 2^exponent, which
/// neither overflows nor costs a logarithm a row.
struct Evidence {
  double squares = 0;
  double deviations = 0;  ///< The sum of squares of the values less the prior mean.
  double mantissa = 1;
  std::int64_t exponent = 0;

  ISOKERN_INLINE void add(double reciprocal, double weight, double deviation) {
    deviations = core::fma(deviation, deviation, deviations);
    squares = core::fma(weight, weight, squares);
    const auto bits = core::bit_cast<std::int64_t>(mantissa * reciprocal);
    const std::int64_t shift = (bits >> 52) - 1023;
    mantissa = core::bit_cast<double>(bits - shift * (std::int64_t{1} << 52));
    exponent += shift;
  }

  [[nodiscard]] ISOKERN_INLINE double log_likelihood(int readings) const {
    constexpr double log_two = 0.6931471805599453;
    constexpr double half_log_two_pi = 0.9189385332046728;
    return (core::log(mantissa) + static_cast<double>(exponent) * log_two) - 0.5 * squares -
           readings * half_log_two_pi;
  }
};

ISOKERN_INLINE bool is_finite_reading(const Point& input, double value, double own_noise) {
  return is_finite(input) && core::is_finite(value) && own_noise >= 0 && own_noise <= 1e100;
}

/// A reading fails if it shows that K + noise I has an eigenvalue within `rounding` of 0. Two
/// numbers are no less than the smallest one: the pivot, and the ratio of y.y to z.z, which is
/// small when the values lean on a direction that no single pivot reveals. So a larger noise never
/// fails.
ISOKERN_INLINE Pivot make_pivot(const Prior& prior, const Evidence& before, const Moments& moments,
                                const Point& input, double value, double own_noise, int row) {
  if (!is_finite_reading(input, value, own_noise)) return {0, 0, Status::not_finite};
  const double noise = prior.noise + own_noise;
  const double square = moments.variance + noise;
  const double rounding = (row + 2048) * 0x1p-52 * variance_at(prior, input);
  if (!(square > rounding)) return {0, 0, Status::not_positive_definite};
  const double reciprocal = 1 / core::sqrt(square);
  const double weight = (value - moments.mean) * reciprocal;
  if (!core::is_finite(weight * weight)) return {0, 0, Status::not_finite};
  Evidence after = before;
  after.add(reciprocal, weight, value - prior.mean);
  if (noise <= rounding && core::is_finite(after.squares) &&
      after.squares * rounding > after.deviations) {
    return {0, 0, Status::not_positive_definite};
  }
  return {reciprocal, weight, Status::ok};
}

ISOKERN_INLINE Fit make_fit(const Evidence& evidence, int readings, Status status) {
  const double log_likelihood = evidence.log_likelihood(readings);
  if (status == Status::ok && !core::is_finite(log_likelihood)) status = Status::not_finite;
  return {status == Status::ok ? log_likelihood : core::canonical_nan<double>(), readings, status};
}

/// Rounding can take a variance just below 0, which is then its best value.
ISOKERN_INLINE Prediction make_prediction(const Moments& moments, const Point& input, Fit fit) {
  const bool finite =
      is_finite(input) && core::is_finite(moments.mean) && core::is_finite(moments.variance);
  if (fit.status == Status::ok && !finite) fit.status = Status::not_finite;
  if (fit.status == Status::ok) return {moments.mean, core::max(0.0, moments.variance), fit};
  const auto nan = core::canonical_nan<double>();
  return {nan, nan, {nan, fit.readings, fit.status}};
}

}  // namespace isokern::gp::detail
