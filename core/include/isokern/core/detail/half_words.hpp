#pragma once

// Work on the 16-bit halves of words, which a GPU does without taking them apart.

#include <isokern/core/detail/bits.hpp>
#include <isokern/core/detail/intrinsics.hpp>

namespace isokern::detail {

/// The least of `least`, which is below 2^16, and the low halves of `a` and `b`.
ISOKERN_INLINE std::uint32_t least_low_half(std::uint32_t least, std::uint32_t a, std::uint32_t b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  return __vimin3_u16x2(least, a, b);
#else
  return min(least, min(a & 0xffff, b & 0xffff));
#endif
}

/// Counts words by their high halves, atomically, in team scratch.
class HighHalfCounters {
 public:
  HighHalfCounters() = default;

  /// A word whose high half is `first + k` goes to `counters[k]`, or without `spreads` to
  /// `counters[0]`.
  ISOKERN_INLINE HighHalfCounters(std::uint32_t* counters, std::uint32_t first, bool spreads) {
#ifdef __CUDA_ARCH__
    const std::uint32_t step = spreads ? sizeof(*counters) : 0;
    origin_ = static_cast<std::uint32_t>(__cvta_generic_to_shared(counters)) - first * step;
    factors_ = step << 8;
#else
    counters_ = counters;
    first_ = first;
    spreads_ = spreads;
#endif
  }

  ISOKERN_INLINE void count(std::uint32_t word) const {
#ifdef __CUDA_ARCH__
    const std::uint32_t address = __dp2a_lo(word, factors_, origin_);
    atomic_add(static_cast<std::uint32_t*>(__cvta_shared_to_generic(address)), 1);
#else
    atomic_add(counters_ + (spreads_ ? (word >> 16) - first_ : 0), 1);
#endif
  }

 private:
#ifdef __CUDA_ARCH__
  std::uint32_t origin_ = 0;
  std::uint32_t factors_ = 0;  ///< A byte for the low half, and one for the high half.
#else
  std::uint32_t* counters_ = nullptr;
  std::uint32_t first_ = 0;
  bool spreads_ = false;
#endif
};

}  // namespace isokern::detail
