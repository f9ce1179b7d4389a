#pragma once

// The SIMD vectors of the CPU's schedule.

#include <cstdint>
#include <isokern/core/detail/simd.hpp>

namespace isokern::sky::detail {

namespace simd = isokern::detail::simd;
using simd::count_equal;
using simd::lanes_below;
using simd::vector_bytes;

inline constexpr int float_lanes = simd::width<float>;
using Words = simd::Vector<std::uint32_t>;
using Integers = simd::Vector<std::int32_t>;
using Bytes = simd::Vector<std::uint8_t>;

inline Words least(Words a, Words b) { return a < b ? a : b; }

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
  using Register = simd::Vector<float>;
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
    return Floats(isokern::detail::fma(a.lanes, b.lanes, c.lanes));
  }
  friend Floats approximate_sqrt(Floats a) { return Floats(simd::vector_sqrt(a.lanes)); }
};

}  // namespace isokern::sky::detail
