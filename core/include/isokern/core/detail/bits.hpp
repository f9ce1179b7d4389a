#pragma once

#include <cstdint>
#include <cstring>
#include <isokern/core/detail/inline.hpp>

namespace isokern::detail {

template <class To, class From>
ISOKERN_INLINE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

ISOKERN_INLINE int popcount(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

/// The position of the lowest set bit; `bits` must not be 0.
ISOKERN_INLINE int lowest_bit(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

/// The number of bits needed to write `value`; 0 for 0.
ISOKERN_INLINE int bit_width(std::uint64_t value) {
#ifdef __CUDA_ARCH__
  return 64 - __clzll(static_cast<long long>(value));
#else
  return value == 0 ? 0 : 64 - __builtin_clzll(value);
#endif
}

template <class Integer, class Divisor>
ISOKERN_INLINE constexpr Integer ceil_div(Integer value, Divisor divisor) {
  return (value + static_cast<Integer>(divisor) - 1) / static_cast<Integer>(divisor);
}

template <class T>
ISOKERN_INLINE constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
ISOKERN_INLINE constexpr T max(T a, T b) {
  return a < b ? b : a;
}

}  // namespace isokern::detail
