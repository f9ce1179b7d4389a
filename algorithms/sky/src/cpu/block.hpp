#pragma once

#include <algorithm>

#include "../sphere_block.hpp"
#include "lanes.hpp"

namespace isokern::sky::detail {

inline LeafPoint<Floats> broadcast(const LeafPoint<float>& p) {
  return {broadcast(p.direction), Floats(p.norm)};
}

/// A tile, with its points i in SIMD lanes, and a leaf of points j.
struct SimdBlock {
  Vector<Floats> alpha[tile_registers];
  Words present[tile_registers];  ///< All ones for a point, 0 for padding.
  TilePoint<Floats> tile_terms[tile_registers];
  LeafPoint<float> leaf_terms[leaf_size];
  std::int64_t tile_weights[tile_size];
  std::int64_t counted_weights[tile_size];
  std::int64_t leaf_weights[leaf_size];
  Filter filter;
  const SphereJob* job;
  std::int64_t tile_start = -1;
  std::int64_t leaf_start;
  int tile_points;
  int leaf_points;

  /// A short tile is padded with copies of its last point, which each method discounts.
  void load_tile(const Task& task) {
    if (tile_start == task.first_point) return;
    const Ball& tile = *task.tile;
    tile_start = task.first_point;
    tile_points = static_cast<int>(tile.size);
    for (int i = 0; i < tile_size; ++i) {
      const std::int64_t row = tile_start + std::min(i, tile_points - 1);
      const Vector<float> offset = to_float(job->first.point(row) - tile.centre);
      const int r = i / float_lanes;
      const int lane = i % float_lanes;
      alpha[r].x.lanes[lane] = offset.x;
      alpha[r].y.lanes[lane] = offset.y;
      alpha[r].z.lanes[lane] = offset.z;
      present[r][lane] = i < tile_points ? ~0U : 0;
      tile_weights[i] = job->first.weight(row);
      counted_weights[i] = counted_weight(tile_weights[i]);
    }
  }

  template <class Amount>
  void load_leaf(const Ball& leaf, std::int64_t index) {
    leaf_start = index * leaf_size;
    leaf_points = static_cast<int>(leaf.size);
    if constexpr (is_weighed<Amount>) {
      for (int j = 0; j < leaf_points; ++j) leaf_weights[j] = job->second.weight(leaf_start + j);
    }
  }

  /// Comes after the tile and the leaf are loaded.
  void make_terms(const Ball& leaf, const Filter& of_pairs) {
    filter = of_pairs;
    for (int j = 0; j < leaf_points; ++j) {
      leaf_terms[j] = make_leaf_point(job->second.point(leaf_start + j), leaf);
    }
    const Vector<Floats> shift = broadcast(filter.shift);
    for (int r = 0; r < tile_registers; ++r) tile_terms[r] = make_tile_point(alpha[r], shift);
  }

  [[nodiscard]] bool is_below(int i, int j, int edge) const {
    return job->geometry.is_below(job->first.point(tile_start + i),
                                  job->second.point(leaf_start + j), edge);
  }

  /// What one pair amounts to.
  template <class Amount>
  [[nodiscard]] Amount pair(int i, int j) const {
    if constexpr (is_weighed<Amount>) {
      return {Int128{tile_weights[i]} * leaf_weights[j], 1};
    } else {
      return 1;
    }
  }
};

}  // namespace isokern::sky::detail
