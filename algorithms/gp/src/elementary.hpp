#pragma once

// The elementary functions of kernels, for the arguments that those have. There they need no
// branch, so `T` is a number or a SIMD vector of them, with the same bits. No Kokkos here.

#include <cstdint>
#include <isokern/core/detail/math.hpp>
#include <type_traits>

namespace isokern::gp::detail {

namespace core = isokern::detail;

template <class T>
inline constexpr int lanes_of = sizeof(T) / 8;

template <class T>
using BitsOf = std::conditional_t<lanes_of<T> == 1, std::int64_t, decltype(T{} < T{})>;

template <class T>
ISOKERN_INLINE T in_all_lanes(double number) {
  return number - T{};
}

template <class Comparison>
ISOKERN_INLINE bool in_any_lane(Comparison holds) {
  if constexpr (std::is_same_v<Comparison, bool>) {
    return holds;
  } else {
    std::int64_t any = 0;
    for (int lane = 0; lane < lanes_of<Comparison>; ++lane) any |= holds[lane];
    return any != 0;
  }
}

template <class T>
ISOKERN_INLINE T square_root(T x) {
  if constexpr (lanes_of<T> == 1) {
    return core::sqrt(x);
  } else {
    for (int lane = 0; lane < lanes_of<T>; ++lane) x[lane] = core::sqrt(x[lane]);
    return x;
  }
}

/// A sum with it holds the nearest integer in its last bits.
inline constexpr double rounder = 0x1.8p52;

template <int N>
inline constexpr double factorial = N * factorial<N - 1>;
template <>
inline constexpr double factorial<0> = 1;

/// 1 / First! + x / (First + Step)! + x^2 / (First + 2 Step)! and so on, to the term with Last!.
template <int First, int Last, int Step = 1, class T>
ISOKERN_INLINE T exponential_series([[maybe_unused]] T x) {
  const T coefficient = in_all_lanes<T>(1 / factorial<First>);
  if constexpr (First == Last) {
    return coefficient;
  } else {
    return core::fma(exponential_series<First + Step, Last, Step>(x), x, coefficient);
  }
}

/// e^-exponent with the bits of core::exp, for an exponent from 0 to 350.
template <class T>
ISOKERN_INLINE T decay(T exponent) {
  const T shifted = exponent * 1.4426950408889634 + rounder;
  const T k = shifted - rounder;
  const T r = core::fma(k, in_all_lanes<T>(core::ln2_low),
                        core::fma(k, in_all_lanes<T>(core::ln2_high), -exponent));
  const BitsOf<T> halvings = core::bit_cast<BitsOf<T>>(shifted) & 511;
  return core::bit_cast<T>(core::bit_cast<BitsOf<T>>(exponential_series<0, 13>(r)) -
                           (halvings << 52));
}

/// The sine and the cosine of an angle from -pi / 2 to pi / 2.
template <class T>
ISOKERN_INLINE T sine(T angle) {
  return angle * exponential_series<1, 21, 2>(-angle * angle);
}
template <class T>
ISOKERN_INLINE T cosine(T angle) {
  return exponential_series<0, 22, 2>(-angle * angle);
}

/// 1 / First + z / (First + 2) + z^2 / (First + 4) and so on, to the term with 23.
template <int First, class T>
ISOKERN_INLINE T odd_series([[maybe_unused]] T z) {
  const T coefficient = in_all_lanes<T>(1.0 / First);
  if constexpr (First == 23) {
    return coefficient;
  } else {
    return core::fma(odd_series<First + 2>(z), z, coefficient);
  }
}

/// log(1 + x), for x from 0 to 1e300.
template <class T>
ISOKERN_INLINE T log_of_one_plus(T x) {
  // 1 + x = 2^k (1 + f), with 1 + f within a factor of sqrt 2 of 1, whose logarithm is 2 atanh(s).
  const auto bits = core::bit_cast<BitsOf<T>>(1 + x);
  const BitsOf<T> doublings = (bits - core::bit_cast<std::int64_t>(0.7071067811865476)) >> 52;
  const T k =
      core::bit_cast<T>(doublings + core::bit_cast<std::int64_t>(double{rounder})) - rounder;
  const T f = k == 0 ? x : core::bit_cast<T>(bits - (doublings << 52)) - 1;
  const T s = f / (2 + f);
  return core::fma(k, in_all_lanes<T>(core::ln2_high + core::ln2_low),
                   2 * s * odd_series<1>(s * s));
}

}  // namespace isokern::gp::detail
