#pragma once

// The kernels' formulas and their derivatives. `T` is a number or a SIMD vector. No Kokkos here.

#include "elementary.hpp"
#include "terms.hpp"

namespace isokern::gp::detail {

template <class T>
struct PointOf {
  T x[max_dimensions];
};
using Point = PointOf<double>;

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

/// e^-exponent, or 0 where that is negligible or the exponent is NaN.
template <class T>
ISOKERN_INLINE T decay_or_zero(T exponent) {
  const auto matters = exponent <= negligible_exponent;
  if (!in_any_lane(matters)) return T{};
  return matters ? decay(matters ? exponent : T{}) : T{};
}

/// Keeps a size finite, so that a product with 0 is 0.
template <class T>
ISOKERN_INLINE T capped(T size, double cap) {
  return size <= cap ? size : in_all_lanes<T>(cap);
}

/// What multiplies a Matern kernel's e^-s.
template <class T>
ISOKERN_INLINE T matern_polynomial(Kernel kernel, T s) {
  const T one = in_all_lanes<T>(1);
  if (kernel == Kernel::matern52) return core::horner(s, one, one, in_all_lanes<T>(1.0 / 3));
  return kernel == Kernel::matern32 ? one + s : one;
}

/// Of one of the four simple kernels.
template <class T>
ISOKERN_INLINE T correlation(Kernel kernel, T s) {
  const T exponent = kernel == Kernel::rbf ? 0.5 * s * s : s;
  const auto matters = exponent <= negligible_exponent;
  if (!in_any_lane(matters)) return T{};
  return matters ? matern_polynomial(kernel, s) * decay(matters ? exponent : T{}) : T{};
}

/// A factor at two inputs, with its derivatives for each axis: by the logarithm of the length, and
/// of the period or alpha, or by the origin.
template <class T>
struct FactorValue {
  T value = {};
  T by_length[max_dimensions] = {};
  T by_shape[max_dimensions] = {};
};

template <class T>
ISOKERN_INLINE FactorValue<T> linear_value(const Factor& factor, const PointOf<T>& a,
                                           const Point& b) {
  FactorValue<T> linear;
  for (int axis = 0; axis < max_dimensions; ++axis) {
    const T u = (a.x[axis] - factor.shape[axis]) * factor.rate[axis];
    const T v = in_all_lanes<T>((b.x[axis] - factor.shape[axis]) * factor.rate[axis]);
    linear.value = core::fma(u, v, linear.value);
    linear.by_length[axis] = -2 * u * v;
    linear.by_shape[axis] = -(u + v) * factor.rate[axis];
  }
  return linear;
}

template <class T>
ISOKERN_INLINE FactorValue<T> periodic_value(const Factor& factor, const PointOf<T>& a,
                                             const Point& b) {
  FactorValue<T> periodic;
  T exponent{};
  ISOKERN_UNROLL
  for (int axis = 0; axis < max_dimensions; ++axis) {
    if (factor.rate[axis] == 0) continue;
    const T frequency = in_all_lanes<T>(factor.shape[axis]);
    const T apart = a.x[axis] - b.x[axis];
    // Rounding leaves no phase of inputs that are further apart, and they count as uncorrelated.
    const auto has_phase = (apart * frequency) * (apart * frequency) < 0x1p100;
    const T distance = has_phase ? apart : T{};
    const T cycles = distance * frequency;
    const T angle = core::pi * core::fma(distance, frequency, rounder - (cycles + rounder));
    const T u = sine(angle) * factor.rate[axis];
    exponent = has_phase ? core::fma(2 * u, u, exponent) : in_all_lanes<T>(2 * negligible_exponent);
    periodic.by_length[axis] = 4 * u * u;
    periodic.by_shape[axis] = 4 * core::pi * cycles * u * (cosine(angle) * factor.rate[axis]);
  }
  periodic.value = decay_or_zero(exponent);
  for (int axis = 0; axis < max_dimensions; ++axis) {
    periodic.by_length[axis] *= periodic.value;
    periodic.by_shape[axis] *= periodic.value;
  }
  return periodic;
}

/// For the kernels that depend on the scaled distance s alone.
template <class T>
ISOKERN_INLINE FactorValue<T> radial_value(const Factor& factor, const PointOf<T>& a,
                                           const Point& b) {
  FactorValue<T> radial;
  T square{};
  ISOKERN_UNROLL
  for (int axis = 0; axis < max_dimensions; ++axis) {
    if (factor.rate[axis] == 0) continue;
    const T u = (a.x[axis] - b.x[axis]) * factor.rate[axis];
    radial.by_length[axis] = capped(u * u, 1e199);
    square += radial.by_length[axis];
  }
  T slope{};  // Minus the derivative by s, over s.
  if (factor.kernel == Kernel::rational_quadratic) {
    const double alpha = factor.shape[0];
    const T excess = square / (2 * alpha);
    const T exponent = alpha * log_of_one_plus(excess);
    radial.value = decay_or_zero(exponent);
    slope = radial.value / (1 + excess);
    radial.by_shape[0] = core::fma(0.5 * square, slope, -exponent * radial.value);
  } else if (factor.kernel == Kernel::rbf) {
    radial.value = slope = decay_or_zero(0.5 * square);
  } else {
    const T s = square_root(square);
    slope = decay_or_zero(s);
    radial.value = matern_polynomial(factor.kernel, s) * slope;
    if (factor.kernel == Kernel::matern12) slope /= s > 0 ? s : in_all_lanes<T>(1);
    if (factor.kernel == Kernel::matern52) slope *= (1 + s) * (1.0 / 3);
  }
  for (T& share : radial.by_length) share *= slope;
  return radial;
}

template <class T>
ISOKERN_INLINE FactorValue<T> value_of(const Factor& factor, const PointOf<T>& a, const Point& b) {
  switch (factor.kernel) {
    case Kernel::constant: return {in_all_lanes<T>(1)};
    case Kernel::linear: return linear_value(factor, a, b);
    case Kernel::periodic: return periodic_value(factor, a, b);
    default: return radial_value(factor, a, b);
  }
}

template <class T>
ISOKERN_INLINE T covariance(const Terms& terms, const PointOf<T>& a, const Point& b) {
  T sum{};
  for (int t = 0; t < terms.count; ++t) {
    T product = in_all_lanes<T>(terms.variance[t]);
    for (std::uint32_t rest = terms.term[t]; rest != 0; rest &= rest - 1) {
      product *= value_of(terms.factor[core::lowest_bit(rest)], a, b).value;
    }
    sum += product;
  }
  return sum;
}

}  // namespace isokern::gp::detail
