#pragma once

#include <cstdint>

#include "separation.hpp"

namespace isokern::sky::detail {

/// Bits along each side of a cube face: cells of about 0.15 arcseconds.
inline constexpr int face_bits = 21;
inline constexpr int curve_bits = 3 + 2 * face_bits;

/// The place of cell (u, v) on the Hilbert curve from corner (0, 0) to the end of the u axis.
ISOKERN_INLINE std::uint64_t hilbert_index(std::uint32_t u, std::uint32_t v) {
  std::uint64_t index = 0;
  for (int bit = face_bits - 1; bit >= 0; --bit) {
    const std::uint32_t right = u >> bit & 1;
    const std::uint32_t up = v >> bit & 1;
    index = index << 2 | ((3 * right) ^ up);
    // The lower quadrants hold the curve transposed, and the right one of them reversed too.
    const std::uint32_t turn = (up - 1) & (u ^ v ^ (0 - right));
    u ^= turn;
    v ^= turn;
  }
  return index;
}

/// Bits along each side of the cube around points in space.
inline constexpr int side_bits = curve_bits / 3;

/// Moves bit k of `bits` to bit 3 k.
ISOKERN_INLINE std::uint64_t spread_by_three(std::uint64_t bits) {
  bits = (bits | bits << 16) & 0xff0000ff;
  bits = (bits | bits << 8) & 0xf00f00f00f;
  bits = (bits | bits << 4) & 0xc30c30c30c3;
  return (bits | bits << 2) & 0x249249249249;
}

/// The place of a cell on a Hilbert curve through a cube, by Skilling's method (2004).
ISOKERN_INLINE std::uint64_t hilbert_index(std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  for (int bit = side_bits - 1; bit > 0; --bit) {
    // Below this bit, x is reflected where an axis has it, and else exchanged with that axis.
    const std::uint32_t below = (1U << bit) - 1;
    const auto turn = [&](std::uint32_t& axis) {
      const std::uint32_t reflected = below & (0 - (axis >> bit & 1));
      const std::uint32_t exchanged = (x ^ axis) & (below ^ reflected);
      axis ^= exchanged;
      x ^= exchanged | reflected;
    };
    turn(x);
    turn(y);
    turn(z);
  }
  // The interleaved bits are the place's Gray code.
  std::uint64_t index = spread_by_three(x) << 2 | spread_by_three(y) << 1 | spread_by_three(z);
  for (int shift = 1; shift < curve_bits; shift *= 2) index ^= index >> shift;
  return index;
}

/// A point's place on Hilbert curves over the six faces of a cube, one after another.
ISOKERN_INLINE std::uint64_t curve_index(Vector<double> p) {
  // Turn the point so that its face is +x or -x.
  int face = 0;
  for (; face < 2 && core::abs(p.x) < core::max(core::abs(p.y), core::abs(p.z)); ++face) {
    p = {p.y, p.z, p.x};
  }
  if (p.x < 0) face += 3;
  // This evens out the cells' areas, which a plain projection varies fivefold.
  const auto cell = [](double tangent) {
    const double stretched = (core::sqrt(1 + 3 * core::abs(tangent)) - 1) * (tangent < 0 ? -1 : 1);
    constexpr double cells = 1 << face_bits;
    return static_cast<std::uint32_t>(core::min((stretched + 1) * (cells / 2), cells - 1));
  };
  return std::uint64_t(face) << 2 * face_bits | hilbert_index(cell(p.y / p.x), cell(p.z / p.x));
}

}  // namespace isokern::sky::detail
