#pragma once

#include "../sphere_block.hpp"

namespace isokern::sky::detail {

struct Leaf {
  std::int64_t first_point;
  int size;
};

/// A tile's points, less its centre, dealt to the lanes of a warp in turn. A short tile is padded
/// with copies of its last point, which each method discounts.
template <class Team>
struct WarpTile {
  static constexpr int held = tile_size / Team::lanes;

  const Ball* ball = nullptr;
  std::int64_t first_point = 0;
  int size = 0;
  Vector<float> alpha[held] = {};

  ISOKERN_INLINE void load(const Team& team, const Tree& tree, const Task& task) {
    ball = task.tile;
    first_point = task.first_point;
    size = static_cast<int>(ball->size);
    ISOKERN_UNROLL
    for (int k = 0; k < held; ++k) {
      alpha[k] = offset(tree, core::min(k * Team::lanes + team.lane(), size - 1));
    }
  }

  [[nodiscard]] ISOKERN_INLINE Vector<float> offset(const Tree& tree, int place) const {
    return to_float(tree.point(first_point + place) - ball->centre);
  }
};

}  // namespace isokern::sky::detail
