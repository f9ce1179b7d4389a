#pragma once

// The widest SIMD registers of the target, as far as the CPU's schedule needs them.

#include <cmath>
#include <cstdint>

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace isokern::sky::detail {

#if defined(__AVX512BW__)
inline constexpr int register_bytes = 64;
#elif defined(__AVX2__) && defined(__FMA__)
inline constexpr int register_bytes = 32;
#else
inline constexpr int register_bytes = 16;
#endif
inline constexpr int float_lanes = register_bytes / 4;

using Words = std::uint32_t __attribute__((vector_size(register_bytes)));
using Bytes = std::uint8_t __attribute__((vector_size(register_bytes)));

inline Words least(Words a, Words b) { return a < b ? a : b; }

inline bool any_below(Words words, std::uint32_t limit) {
#if defined(__AVX512BW__)
  return _mm512_cmplt_epu32_mask(__m512i(words), __m512i(Words{} + limit)) != 0;
#elif defined(__AVX2__) && defined(__FMA__)
  return _mm256_movemask_epi8(__m256i(words < limit)) != 0;
#else
  return words[0] < limit || words[1] < limit || words[2] < limit || words[3] < limit;
#endif
}

/// Adds 1 to each lane of `tally` where `bytes` holds `value`.
inline void count_equal(Bytes bytes, std::uint8_t value, Bytes& tally) {
#if defined(__AVX512BW__)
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
#if defined(__AVX512BW__)
    return Floats(_mm512_fmadd_ps(a.lanes, b.lanes, c.lanes));
#elif defined(__AVX2__) && defined(__FMA__)
    return Floats(_mm256_fmadd_ps(a.lanes, b.lanes, c.lanes));
#else
    for (int k = 0; k < float_lanes; ++k) c.lanes[k] = std::fma(a.lanes[k], b.lanes[k], c.lanes[k]);
    return c;
#endif
  }

  friend Floats approximate_sqrt(Floats a) {
#if defined(__AVX512BW__)
    return Floats(_mm512_maskz_sqrt_ps(0xffff, a.lanes));
#elif defined(__AVX2__) && defined(__FMA__)
    return Floats(_mm256_sqrt_ps(a.lanes));
#else
    for (int k = 0; k < float_lanes; ++k) a.lanes[k] = std::sqrt(a.lanes[k]);
    return a;
#endif
  }
};

}  // namespace isokern::sky::detail
