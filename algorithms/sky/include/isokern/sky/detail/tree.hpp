#pragma once

#include <cstdint>
#include <isokern/core/detail/inline.hpp>

namespace isokern::sky::detail {

template <class Real>
struct Vector {
  Real x, y, z;
};

/// In place of a patch or a band that a node's points do not share.
inline constexpr int various = -1;

/// A cap of the sphere, or a ball in space, around `size` points.
struct Ball {
  Vector<double> centre;
  double radius;  ///< Radians, or a length.
  std::int64_t size;
  std::int64_t weight;  ///< Their sum, unless `band` is `various`.
  int patch;
  int band;
  Vector<float> half_sides = {};  ///< In space: of a box about the centre that holds them too.
};

/// Where the points of one patch and one band are, in the tree and in space.
struct GroupBounds {
  std::int64_t first_leaf;
  std::int64_t end_leaf;
  Ball ball;
};

inline constexpr int leaf_size = 32;
inline constexpr int tile_size = 128;
inline constexpr int most_pieces = 4;
inline constexpr int fan_out = 32;
inline constexpr int max_levels = 7;

/// A sorted catalogue, as kernels read it. Runs of `leaf_size` points are the nodes of level 0, and
/// runs of `fan_out` nodes those of the next; the top level has one. Runs of `tile_size` points are
/// tiles. Each group of one patch and one band of weights starts a new tile, so a tile or a leaf
/// may be short. Pairs are counted a tile of one catalogue against the tree of the other.
/// A tile that spans a jump of the curve is counted in pieces, whose balls are far smaller.
struct Tree {
  const double* x = nullptr;
  const double* y = nullptr;
  const double* z = nullptr;
  const std::int64_t* weights = nullptr;  ///< In their band's unit; null if all are 1.
  const Ball* balls = nullptr;            ///< `most_pieces` for each tile, then each level.
  int top_level = 0;
  std::int64_t level_start[max_levels + 1] = {};

  [[nodiscard]] ISOKERN_INLINE Vector<double> point(std::int64_t i) const {
    return {x[i], y[i], z[i]};
  }
  [[nodiscard]] ISOKERN_INLINE std::int64_t weight(std::int64_t i) const {
    return weights != nullptr ? weights[i] : 1;
  }
  [[nodiscard]] ISOKERN_INLINE std::int64_t tiles() const { return level_start[0] / most_pieces; }
  [[nodiscard]] ISOKERN_INLINE std::int64_t nodes(int level) const {
    return level_start[level + 1] - level_start[level];
  }
  /// Pieces follow each other; those that a tile does not need are empty.
  [[nodiscard]] ISOKERN_INLINE const Ball& piece(std::int64_t tile, int index) const {
    return balls[tile * most_pieces + index];
  }
  [[nodiscard]] ISOKERN_INLINE const Ball& node(int level, std::int64_t index) const {
    return balls[level_start[level] + index];
  }
};

}  // namespace isokern::sky::detail
