#pragma once

// The SIMD vectors of the CPU's schedule.

#include <cstdint>
#include <isokern/core/detail/simd.hpp>
#include <isokern/sky/detail/tree.hpp>

namespace isokern::sky::detail {

namespace simd = isokern::detail::simd;
using simd::count_equal;
using simd::lanes_below;
using simd::vector_bytes;

inline constexpr int float_lanes = simd::width<float>;
inline constexpr int tile_registers = tile_size / float_lanes;
using Words = simd::Vector<std::uint32_t>;
using Integers = simd::Vector<std::int32_t>;
using Bytes = simd::Vector<std::uint8_t>;

inline Words lane_numbers() {
  Words numbers{};
  ISOKERN_UNROLL
  for (int lane = 0; lane < float_lanes; ++lane) numbers[lane] = lane;
  return numbers;
}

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
  friend Floats operator-(Floats a) { return Floats(-a.lanes); }
  friend Words float_bits(Floats a) { return a.bits(); }
  friend Floats abs(Floats a) { return Floats(Register(a.bits() & 0x7fffffff)); }

  friend Floats fma(Floats a, Floats b, Floats c) {
    return Floats(isokern::detail::fma(a.lanes, b.lanes, c.lanes));
  }
  friend Floats approximate_sqrt(Floats a) { return Floats(simd::vector_sqrt(a.lanes)); }
  friend Floats approximate_reciprocal_sqrt(Floats a) {
    return Floats(simd::vector_reciprocal_sqrt(a.lanes));
  }
};

inline Vector<Floats> broadcast(const Vector<float>& v) {
  return {Floats(v.x), Floats(v.y), Floats(v.z)};
}

}  // namespace isokern::sky::detail
