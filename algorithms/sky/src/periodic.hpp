#pragma once

// Positions in a periodic box, for those that compare places and count no pairs.

#include <array>
#include <optional>

#include "separation.hpp"

namespace isokern::sky::detail {

/// The sides of `box`, or 0 if there is none.
inline Vector<double> sides_of(const std::optional<std::array<double, 3>>& box) {
  return box ? Vector<double>{(*box)[0], (*box)[1], (*box)[2]} : Vector<double>{};
}

/// The image of `p` that is from 0 to each side; `p` itself along a side of 0.
ISOKERN_INLINE Vector<double> image_in_box(const Vector<double>& p, const Vector<double>& sides) {
  const auto along = [](double x, double side) {
    if (side == 0 || (x >= 0 && x < side)) return x;
    const double rest = ::fmod(x, side);
    return rest < 0 ? rest + side : rest;
  };
  return {along(p.x, sides.x), along(p.y, sides.y), along(p.z, sides.z)};
}

}  // namespace isokern::sky::detail
