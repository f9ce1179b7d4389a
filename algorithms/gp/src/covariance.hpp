#pragma once

// The kernels' formulas and their derivatives. No Kokkos here.

#include <type_traits>

#include "terms.hpp"

namespace isokern::gp::detail {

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

/// Correlations under e^-200 count as 0. They are some 80 digits below rounding, and would decay
/// into subnormal numbers, which CPUs multiply a hundred times slower.
inline constexpr double negligible_exponent = 200;

template <int N>
inline constexpr double factorial = N * factorial<N - 1>;
template <>
inline constexpr double factorial<0> = 1;

/// The sum of x^(k - First) / k! for k from `First` to `Last`. `T` is a number or a SIMD vector.
template <int First, int Last, class T>
ISOKERN_INLINE T exponential_series([[maybe_unused]] T x) {
  constexpr double coefficient = 1 / factorial<First>;
  if constexpr (First == Last) {
    return coefficient - T{};
  } else {
    return core::fma(exponential_series<First + 1, Last>(x), x, coefficient - T{});
  }
}

/// e^-exponent with the bits of core::exp, for an exponent from 0 to the negligible one. In that
/// range it needs no branch, and so runs on SIMD lanes too.
template <class T>
ISOKERN_INLINE T decay(T exponent) {
  using Bits = std::conditional_t<std::is_same_v<T, double>, std::int64_t, decltype(T{} < T{})>;
  constexpr double rounder = 0x1.8p52;  // A sum with it holds an integer in its last bits.
  const T shifted = exponent * 1.4426950408889634 + rounder;
  const T k = shifted - rounder;
  const T r = core::fma(k, core::ln2_low - T{}, core::fma(k, core::ln2_high - T{}, -exponent));
  const Bits halvings = core::bit_cast<Bits>(shifted) & 511;
  return core::bit_cast<T>(core::bit_cast<Bits>(exponential_series<0, 13>(r)) - (halvings << 52));
}

/// Of one of the four simple kernels.
template <class T>
ISOKERN_INLINE T correlation(Kernel kernel, T s) {
  const T one = 1.0 - T{};
  const T exponent = kernel == Kernel::rbf ? 0.5 * s * s : s;
  const auto matters = exponent <= negligible_exponent;
  T polynomial = one;
  if (kernel == Kernel::matern32) polynomial = one + s;
  if (kernel == Kernel::matern52) polynomial = core::horner(s, one, one, one / 3);
  return matters ? polynomial * decay(matters ? exponent : T{}) : T{};
}

/// A factor at two inputs, with its derivatives for each axis: by the logarithm of the length, and
/// of the period or alpha, or by the origin.
struct FactorValue {
  double value = 0;
  double by_length[max_dimensions] = {};
  double by_shape[max_dimensions] = {};
};

ISOKERN_INLINE FactorValue linear_value(const Factor& factor, const Point& a, const Point& b) {
  FactorValue linear;
  for (int axis = 0; axis < max_dimensions; ++axis) {
    const double u = (a.x[axis] - factor.shape[axis]) * factor.rate[axis];
    const double v = (b.x[axis] - factor.shape[axis]) * factor.rate[axis];
    linear.value = core::fma(u, v, linear.value);
    linear.by_length[axis] = -2 * u * v;
    linear.by_shape[axis] = -(u + v) * factor.rate[axis];
  }
  return linear;
}

ISOKERN_INLINE FactorValue periodic_value(const Factor& factor, const Point& a, const Point& b) {
  FactorValue periodic;
  double exponent = 0;
  for (int axis = 0; axis < max_dimensions; ++axis) {
    if (factor.rate[axis] == 0) continue;
    const double distance = a.x[axis] - b.x[axis];
    const double cycles = distance * factor.shape[axis];
    if (!(core::abs(cycles) < 0x1p50)) return {};  // Rounding has left no phase.
    const double phase = core::fma(distance, factor.shape[axis], -::rint(cycles));
    const auto [sin, cos] = core::sincos_degrees(180 * phase);
    const double u = sin * factor.rate[axis];
    exponent = core::fma(2 * u, u, exponent);
    periodic.by_length[axis] = 4 * u * u;
    periodic.by_shape[axis] = 4 * core::pi * cycles * u * (cos * factor.rate[axis]);
  }
  if (!(exponent <= negligible_exponent)) return {};
  periodic.value = decay(exponent);
  for (int axis = 0; axis < max_dimensions; ++axis) {
    periodic.by_length[axis] *= periodic.value;
    periodic.by_shape[axis] *= periodic.value;
  }
  return periodic;
}

/// For the kernels that depend on the scaled distance s alone.
ISOKERN_INLINE FactorValue radial_value(const Factor& factor, const Point& a, const Point& b) {
  FactorValue radial;
  double square = 0;
  for (int axis = 0; axis < max_dimensions; ++axis) {
    const double u = (a.x[axis] - b.x[axis]) * factor.rate[axis];
    radial.by_length[axis] = u * u;
    square += radial.by_length[axis];
  }
  double slope = 0;  // Minus the derivative by s, over s.
  if (factor.kernel == Kernel::rational_quadratic) {
    const double alpha = factor.shape[0];
    const double excess = square / (2 * alpha);
    const double base = 1 + excess;
    const double exponent = alpha * (core::log(base) + (excess - (base - 1)) / base);
    if (!(exponent <= negligible_exponent)) return {};
    radial.value = decay(exponent);
    slope = radial.value / base;
    radial.by_shape[0] = core::fma(0.5 * square, slope, -exponent * radial.value);
  } else if (factor.kernel == Kernel::rbf) {
    if (!(0.5 * square <= negligible_exponent)) return {};
    radial.value = slope = decay(0.5 * square);
  } else {
    const double s = core::sqrt(square);
    if (!(s <= negligible_exponent)) return {};
    radial.value = correlation(factor.kernel, s);
    slope = factor.kernel == Kernel::matern12   ? (s > 0 ? radial.value / s : 0.0)
            : factor.kernel == Kernel::matern32 ? decay(s)
                                                : (1 + s) / 3 * decay(s);
  }
  for (double& share : radial.by_length) share *= slope;
  return radial;
}

ISOKERN_INLINE FactorValue value_of(const Factor& factor, const Point& a, const Point& b) {
  switch (factor.kernel) {
    case Kernel::constant: return {1};
    case Kernel::linear: return linear_value(factor, a, b);
    case Kernel::periodic: return periodic_value(factor, a, b);
    default: return radial_value(factor, a, b);
  }
}

ISOKERN_INLINE double covariance(const Terms& terms, const Point& a, const Point& b) {
  double sum = 0;
  for (int t = 0; t < terms.count; ++t) {
    double product = terms.variance[t];
    for (std::uint32_t rest = terms.term[t]; rest != 0; rest &= rest - 1) {
      product *= value_of(terms.factor[core::lowest_bit(rest)], a, b).value;
    }
    sum += product;
  }
  return sum;
}

}  // namespace isokern::gp::detail
