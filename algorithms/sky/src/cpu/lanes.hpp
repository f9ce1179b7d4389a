#pragma once

// The widest SIMD registers of the target, as far as the CPU's schedule needs them.

#include <cmath>
#include <cstdint>

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace isokern::sky::detail {

#if defined(__AVX512DQ__)
inline constexpr int register_bytes = 64;
#elif defined(__AVX2__) && defined(__FMA__)
inline constexpr int register_bytes = 32;
#else
inline constexpr int register_bytes = 16;
#endif
inline constexpr int float_lanes = register_bytes / 4;

using Words = std::uint32_t __attribute__((vector_size(register_bytes)));
using Integers = std::int32_t __attribute__((vector_size(register_bytes)));
using Bytes = std::uint8_t __attribute__((vector_size(register_bytes)));

inline Words least(Words a, Words b) { return a < b ? a : b; }

/// A bit for each lane that is below `limit`.
inline std::uint32_t lanes_below(Words words, std::uint32_t limit) {
#if defined(__AVX512DQ__)
  return _mm512_cmplt_epu32_mask(__m512i(words), __m512i(Words{} + limit));
#elif defined(__AVX2__) && defined(__FMA__)
  return _mm256_movemask_ps(__m256(words < limit));
#else
  std::uint32_t lanes = 0;
  for (int k = 0; k < float_lanes; ++k) lanes |= words[k] < limit ? 1U << k : 0;
  return lanes;
#endif
}

/// Adds 1 to each lane of `tally` where `bytes` holds `value`.
inline void count_equal(Bytes bytes, std::uint8_t value, Bytes& tally) {
#if defined(__AVX512DQ__)
  tally = bytes == value ? tally + 1 : tally;
#else
  tally -= Bytes(bytes == value);
#endif
}

inline std::uint32_t sum(Words words) {
  std::uint32_t total = 0;
  for (int k = 0; k < float_lanes; ++k) total += words[k];
  return total;
}

inline std::uint32_t sum(Bytes bytes) {
  const Words halves = (Words(bytes) & 0xff00ff) + (Words(bytes) >> 8 & 0xff00ff);
  const std::uint32_t total = sum(halves);
  return (total & 0xffff) + (total >> 16);
}

/// Floats that round as scalars do, so that one error bound holds for both.
struct Floats {
  using Register = float __attribute__((vector_size(register_bytes)));
  Register lanes;

  Floats() = default;
  explicit Floats(Register values) : lanes(values) {}
  explicit Floats(float value) : lanes(value - Register{}) {}

  [[nodiscard]] Words bits() const { return Words(lanes); }

  friend Floats operator+(Floats a, Floats b) { return Floats(a.lanes + b.lanes); }
  friend Floats operator-(Floats a, Floats b) { return Floats(a.lanes - b.lanes); }
  friend Floats operator*(Floats a, Floats b) { return Floats(a.lanes * b.lanes); }
  friend Floats abs(Floats a) { return Floats(Register(a.bits() & 0x7fffffff)); }

  friend Floats fma(Floats a, Floats b, Floats c) {
#if defined(__AVX512DQ__)
    return Floats(_mm512_fmadd_ps(a.lanes, b.lanes, c.lanes));
#elif defined(__AVX2__) && defined(__FMA__)
    return Floats(_mm256_fmadd_ps(a.lanes, b.lanes, c.lanes));
#else
    for (int k = 0; k < float_lanes; ++k) c.lanes[k] = std::fma(a.lanes[k], b.lanes[k], c.lanes[k]);
    return c;
#endif
  }

  friend Floats approximate_sqrt(Floats a) {
#if defined(__AVX512DQ__)
    return Floats(_mm512_maskz_sqrt_ps(0xffff, a.lanes));
#elif defined(__AVX2__) && defined(__FMA__)
    return Floats(_mm256_sqrt_ps(a.lanes));
#else
    for (int k = 0; k < float_lanes; ++k) a.lanes[k] = std::sqrt(a.lanes[k]);
    return a;
#endif
  }
};

/// The bits of the lesser of `size`, a float's bits, and |value|.
inline Words least_size(Words size, Floats value) {
#if defined(__AVX512DQ__)
  constexpr int least_magnitude_without_sign = 0b1010;
  return Words(_mm512_range_ps(__m512(size), value.lanes, least_magnitude_without_sign));
#else
  return least(size, abs(value).bits());
#endif
}

}  // namespace isokern::sky::detail
