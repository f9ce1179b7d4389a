#pragma once

// Philox in SIMD lanes. As with simd.hpp, only SIMD_SOURCES include this.

#include <array>
#include <cstdint>
#include <isokern/core/detail/random.hpp>
#include <isokern/core/detail/simd.hpp>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace isokern::detail::simd {

using Words = Vector<std::uint64_t>;

/// The low 32 bits of each lane, times `factor`.
ISOKERN_INLINE Words low_word_product(Words words, std::uint32_t factor) {
  const Words factors = Words{} + factor;
#if ISOKERN_VECTOR_BYTES == 64
  return Words(_mm512_maskz_mul_epu32(0xff, __m512i(words), __m512i(factors)));
#elif ISOKERN_VECTOR_BYTES == 32
  return Words(_mm256_mul_epu32(__m256i(words), __m256i(factors)));
#elif defined(__SSE2__)
  return Words(_mm_mul_epu32(__m128i(words), __m128i(factors)));
#else
  return (words & 0xffffffff) * factors;
#endif
}

/// The leading 32 bits of `philox(keys, stream, index).first`, for the indices from `first_index`
/// on, one in each lane. The vectors' rounds overlap.
template <int Vectors>
ISOKERN_INLINE std::array<Words, Vectors> philox_leading_words(const PhiloxKeys& keys,
                                                               std::uint64_t stream,
                                                               std::uint64_t first_index) {
  constexpr int lanes = width<std::uint64_t>;
  Words lane_numbers{};
  for (int lane = 0; lane < lanes; ++lane) lane_numbers[lane] = lane;
  std::array<PhiloxState<Words>, Vectors> states;
  ISOKERN_UNROLL
  for (int v = 0; v < Vectors; ++v) {
    const Words index = lane_numbers + first_index + static_cast<std::uint64_t>(v * lanes);
    states[v] = {index, index >> 32, Words{} + stream, Words{} + (stream >> 32)};
  }
  ISOKERN_UNROLL
  for (int round = 0; round < PhiloxKeys::rounds; ++round) {
    ISOKERN_UNROLL
    for (PhiloxState<Words>& state : states) {
      state.advance(keys, round,
                    [](Words words, std::uint32_t by) { return low_word_product(words, by); });
    }
  }
  std::array<Words, Vectors> leading;
  ISOKERN_UNROLL
  for (int v = 0; v < Vectors; ++v) leading[v] = states[v].c1 & 0xffffffff;
  return leading;
}

}  // namespace isokern::detail::simd
