#pragma once

// The arithmetic of one sensor, which every schedule shares. With K + noise I = L L', a new input's
// row l solves L l = k, and the weights z solve L z = y - mean. Then
//   mean = prior mean + l.z,  variance = prior variance - l.l,  L's new diagonal^2 = variance +
//   noise,
// so predicting and appending are one computation. Every sum runs through the columns in order.

#include <isokern/core/detail/math.hpp>
#include <isokern/gp/model.hpp>

namespace isokern::gp::detail {

namespace core = isokern::detail;

/// A Model as the kernels use it.
struct Prior {
  double variance;
  double rate;  ///< s is the distance times this.
  double noise;
  double mean;
  Kernel kernel;
};

inline Prior make_prior(const Model& model) {
  const double order = model.kernel == Kernel::matern32   ? 3
                       : model.kernel == Kernel::matern52 ? 5
                                                          : 1;
  return {model.variance, core::sqrt(order) / model.length, model.noise, model.mean, model.kernel};
}

/// Correlations under e^-200 and entries of L under 2^-500 count as 0. They are some 80 digits
/// below rounding, and would decay into subnormal numbers, which CPUs multiply a hundred times
/// slower.
inline constexpr double negligible_exponent = 200;
ISOKERN_INLINE double flush(double entry) { return core::abs(entry) < 0x1p-500 ? 0.0 : entry; }

struct Point {
  double x[max_dimensions];
};

ISOKERN_INLINE Point load_point(const double* coordinates, int dimensions) {
  return {{coordinates[0], dimensions > 1 ? coordinates[1] : 0.0,
           dimensions > 2 ? coordinates[2] : 0.0}};
}

ISOKERN_INLINE bool is_finite(const Point& point) {
  return core::is_finite(point.x[0]) && core::is_finite(point.x[1]) && core::is_finite(point.x[2]);
}

ISOKERN_INLINE double covariance(const Prior& prior, const Point& a, const Point& b,
                                 int dimensions) {
  double s = core::abs(a.x[0] - b.x[0]) * prior.rate;
  if (dimensions > 1) {
    const double t = (a.x[1] - b.x[1]) * prior.rate;
    const double u = (a.x[2] - b.x[2]) * prior.rate;
    s = core::sqrt(core::fma(u, u, core::fma(t, t, s * s)));
  }
  const double exponent = prior.kernel == Kernel::rbf ? 0.5 * s * s : s;
  if (exponent > negligible_exponent) return 0;
  double polynomial = 1;
  if (prior.kernel == Kernel::matern32) polynomial = 1 + s;
  if (prior.kernel == Kernel::matern52) polynomial = core::horner(s, 1.0, 1.0, 1.0 / 3);
  return prior.variance * (polynomial * core::exp(-exponent));
}

/// `sum` less one column's term.
ISOKERN_INLINE double eliminate(double sum, double row_entry, double pivot_row_entry) {
  return core::fma(-row_entry, pivot_row_entry, sum);
}

/// The latent function at one input, given the readings taken into account so far.
struct Moments {
  double mean;
  double variance;

  ISOKERN_INLINE void condition(double entry, double weight) {
    mean = core::fma(entry, weight, mean);
    variance = eliminate(variance, entry, entry);
  }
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
  int exponent = 0;

  ISOKERN_INLINE void add(double reciprocal, double weight, double deviation) {
    deviations = core::fma(deviation, deviation, deviations);
    squares = core::fma(weight, weight, squares);
    const auto bits = core::bit_cast<std::int64_t>(mantissa * reciprocal);
    const std::int64_t shift = (bits >> 52) - 1023;
    mantissa = core::bit_cast<double>(bits - shift * (std::int64_t{1} << 52));
    exponent += static_cast<int>(shift);
  }

  [[nodiscard]] ISOKERN_INLINE double log_likelihood(int readings) const {
    constexpr double log_two = 0.6931471805599453;
    constexpr double half_log_two_pi = 0.9189385332046728;
    return (core::log(mantissa) + exponent * log_two) - 0.5 * squares - readings * half_log_two_pi;
  }
};

/// A reading fails if it shows that K + noise I has an eigenvalue within `rounding` of 0. Two
/// numbers are no less than the smallest one: the pivot, and the ratio of y.y to z.z, which is
/// small when the values lean on a direction that no single pivot reveals. So a larger noise never
/// fails.
ISOKERN_INLINE Pivot make_pivot(const Prior& prior, const Evidence& before, const Moments& moments,
                                const Point& input, double value, double own_noise, int row) {
  if (!is_finite(input) || !core::is_finite(value) || !(own_noise >= 0 && own_noise <= 1e100)) {
    return {0, 0, Status::not_finite};
  }
  const double noise = prior.noise + own_noise;
  const double square = moments.variance + noise;
  const double rounding = (row + 2048) * 0x1p-52 * prior.variance;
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
