#pragma once

// Elementary functions with the same bits on every backend. They use only operations that IEEE 754
// rounds correctly (+ - * / sqrt fma), in a fixed order; the C library's and CUDA's own versions
// differ in the last bit. No sum takes a plain product, so a compiler finds nothing to contract.

#include <cmath>
#include <cstdint>
#include <isokern/core/detail/bits.hpp>
#include <isokern/core/detail/inline.hpp>
#include <type_traits>

namespace isokern::detail {

inline constexpr double pi = 3.141592653589793;
inline constexpr double radians_per_degree = pi / 180;
inline constexpr double degrees_per_radian = 180 / pi;

ISOKERN_INLINE float fma(float a, float b, float c) { return ::fmaf(a, b, c); }
ISOKERN_INLINE double fma(double a, double b, double c) { return ::fma(a, b, c); }
/// A vector of simd.hpp, which defines this overload.
template <class V>
concept SimdVector =
    !std::is_class_v<V> && !std::is_pointer_v<V> && requires(V vector) { vector[0]; };
template <SimdVector V>
ISOKERN_INLINE V fma(V a, V b, V c);

/// a b, which no compiler can fuse with a sum that follows. An exact zero is +0.
template <class Real>
ISOKERN_INLINE Real rounded_product(Real a, Real b) {
  return fma(a, b, Real{0});
}

ISOKERN_INLINE float sqrt(float x) { return ::sqrtf(x); }
ISOKERN_INLINE double sqrt(double x) { return ::sqrt(x); }
ISOKERN_INLINE float abs(float x) { return ::fabsf(x); }
ISOKERN_INLINE double abs(double x) { return ::fabs(x); }

/// The one NaN that results hold: quiet, positive, no payload.
template <class Real>
ISOKERN_INLINE Real canonical_nan() {
  if constexpr (sizeof(Real) == 4) {
    return bit_cast<Real>(std::uint32_t{0x7fc00000});
  } else {
    return bit_cast<Real>(std::uint64_t{0x7ff8000000000000});
  }
}

template <class Real>
ISOKERN_INLINE Real infinity() {
  return static_cast<Real>(HUGE_VAL);
}

template <class Real>
ISOKERN_INLINE bool is_finite(Real x) {
  return abs(x) < infinity<Real>();
}

template <class Real>
ISOKERN_INLINE bool is_nan(Real x) {
  return !(abs(x) <= infinity<Real>());
}

/// `x`, with any NaN replaced by the canonical one.
template <class Real>
ISOKERN_INLINE Real canonical(Real x) {
  return is_nan(x) ? canonical_nan<Real>() : x;
}

/// c0 + x (c1 + x (c2 + ...)), one fma a coefficient.
template <class Real, class... Higher>
ISOKERN_INLINE Real horner([[maybe_unused]] Real x, Real c0, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return c0;
  } else {
    return fma(horner(x, higher...), x, c0);
  }
}

struct SinCos {
  double sin;
  double cos;
};

/// Sine and cosine of an angle in degrees, |degrees| < 2^50, within 2 units in the last place.
/// The reduction to 45 degrees is exact, so multiples of 90 give exactly 0 and 1.
ISOKERN_INLINE SinCos sincos_degrees(double degrees) {
  const double quadrant = ::rint(degrees / 90);
  const double x = fma(quadrant, -90.0, degrees) * radians_per_degree;
  const double z = x * x;
  const double s = fma(x * z,
                       horner(z, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880, -1.0 / 39916800,
                              1.0 / 6227020800, -1.0 / 1307674368000, 1.0 / 355687428096000),
                       x);
  const double c = horner(z, 1.0, -1.0 / 2, 1.0 / 24, -1.0 / 720, 1.0 / 40320, -1.0 / 3628800,
                          1.0 / 479001600, -1.0 / 87178291200, 1.0 / 20922789888000);
  switch (static_cast<std::int64_t>(quadrant) & 3) {
    case 0: return {s, c};
    case 1: return {c, -s};
    case 2: return {-s, -c};
    default: return {-c, s};
  }
}

// log 2 in two parts; the first has trailing zeros, so its product with an exponent is exact.
inline constexpr double ln2_high = 0x1.62e42feep-1;
inline constexpr double ln2_low = 0x1.a39ef35793c76p-33;

/// 2^exponent, for exponents of normal numbers.
ISOKERN_INLINE double power_of_two(int exponent) {
  return bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

/// e^x within 2 units in the last place. Overflows to infinity and underflows gradually to 0.
ISOKERN_INLINE double exp(double x) {
  if (is_nan(x)) return canonical_nan<double>();
  x = min(max(x, -760.0), 720.0);
  const double k = ::rint(x * 1.4426950408889634);
  const double r = fma(k, -ln2_low, fma(k, -ln2_high, x));
  const double mantissa =
      horner(r, 1.0, 1.0, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040, 1.0 / 40320,
             1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800);
  // Two factors, since 2^k alone may not be a normal number.
  const int half = static_cast<int>(k) / 2;
  return rounded_product(mantissa * power_of_two(half), power_of_two(static_cast<int>(k) - half));
}

/// The natural logarithm within 2 units in the last place; -infinity at 0 and NaN below it.
ISOKERN_INLINE double log(double x) {
  if (x == 0) return -infinity<double>();
  if (!(x > 0)) return canonical_nan<double>();
  if (!is_finite(x)) return x;
  const int lift = x < 0x1p-1022 ? 54 : 0;
  const auto bits = bit_cast<std::int64_t>(x * power_of_two(lift));
  const std::int64_t exponent = (bits - bit_cast<std::int64_t>(0.7071067811865476)) >> 52;
  const double f = bit_cast<double>(bits - exponent * (std::int64_t{1} << 52)) - 1;
  // log(1 + f) = 2 atanh(s) = 2 s + s tail, and 2 s = f - s f.
  const double s = f / (2 + f);
  const double z = s * s;
  const double tail = rounded_product(z, horner(z, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11,
                                                2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19, 2.0 / 21));
  const auto k = static_cast<double>(exponent - lift);
  return fma(k, ln2_high, f + fma(s, tail - f, k * ln2_low));
}

/// The angle of finite (x, y) in [-pi, pi], within 4 units in the last place; 0 at the origin.
ISOKERN_INLINE double atan2(double y, double x) {
  const double small = min(abs(x), abs(y));
  const double large = max(abs(x), abs(y));
  if (large == 0) return 0;
  // Turning by the nearest of atan(0), atan(1/2) and atan(1) leaves a tangent of at most 1/4.
  const double pivot = small < 0.25 * large ? 0.0 : (small < 0.75 * large ? 0.5 : 1.0);
  const double turned = pivot == 0 ? 0.0 : (pivot == 1 ? pi / 4 : 0.4636476090008061);
  const double t = fma(-pivot, large, small) / fma(pivot, small, large);
  const double z = t * t;
  double angle = turned + fma(t * z,
                              horner(z, -1.0 / 3, 1.0 / 5, -1.0 / 7, 1.0 / 9, -1.0 / 11, 1.0 / 13,
                                     -1.0 / 15, 1.0 / 17, -1.0 / 19, 1.0 / 21, -1.0 / 23, 1.0 / 25),
                              t);
  if (abs(y) > abs(x)) angle = pi / 2 - angle;
  if (x < 0) angle = pi - angle;
  return ::copysign(angle, y);
}

}  // namespace isokern::detail
