#pragma once

#include <algorithm>
#include <cstring>

#include "../space_filter.hpp"
#include "lanes.hpp"

namespace isokern::sky::detail {

inline constexpr int leaf_registers = leaf_size / float_lanes;

/// A bit for each of the first `count` of up to 32.
inline std::uint32_t first_bits(std::int64_t count) {
  return static_cast<std::uint32_t>((std::uint64_t{1} << std::clamp<std::int64_t>(count, 0, 32)) -
                                    1);
}

/// A limit on floats that are not negative, which are in the order of their bits. It is rounded up.
class Limit {
 public:
  Limit() = default;
  explicit Limit(double most) : beyond_(float_bits(static_cast<float>(most * (1 + 1e-6))) + 1) {}
  /// For squares of lengths up to `length`; none is within a negative one.
  static Limit on_squares(double length) { return length < 0 ? Limit() : Limit(length * length); }

  [[nodiscard]] std::uint32_t lanes_within(Floats sizes) const {
    return lanes_below(sizes.bits(), beyond_);
  }

 private:
  std::uint32_t beyond_ = 0;
};

/// The offsets of a tile's or a leaf's points, to be read one at a time or in registers.
template <int Size>
struct alignas(vector_bytes) Offsets {
  float x[Size], y[Size], z[Size], height[Size], depth[Size];

  void set(int index, const Offset<float>& offset) {
    x[index] = offset.position.x;
    y[index] = offset.position.y;
    z[index] = offset.position.z;
    height[index] = offset.height;
    depth[index] = offset.depth;
  }
  [[nodiscard]] Offset<Floats> in_register(int r) const {
    return read([&](const float* values) {
      Floats::Register lanes;
      std::memcpy(&lanes, values + std::ptrdiff_t{r} * float_lanes, sizeof(lanes));
      return Floats(lanes);
    });
  }
  [[nodiscard]] Offset<Floats> in_every_lane(int index) const {
    return read([&](const float* values) { return Floats(values[index]); });
  }
  template <class Read>
  [[nodiscard]] Offset<Floats> read(const Read& from) const {
    return {{from(x), from(y), from(z)}, from(height), from(depth)};
  }
};

/// A squared distance for each point of a leaf.
struct LeafSquares {
  Floats squares[leaf_registers];

  /// A bit for each point.
  [[nodiscard]] std::uint32_t within(Limit limit) const {
    std::uint32_t points = 0;
    ISOKERN_UNROLL
    for (int k = 0; k < leaf_registers; ++k)
      points |= limit.lanes_within(squares[k]) << k * float_lanes;
    return points;
  }
};

/// A tile in space, with its points i in SIMD lanes, and a leaf of points j. The points of a
/// register are neighbours, and so a box around them rules out many of a leaf's.
struct SpaceBlock {
  struct Box {
    Vector<float> centre;
    Vector<float> half_sides;
  };

  Offsets<tile_size> tile;
  Offsets<leaf_size> leaf;
  Box boxes[tile_registers];
  std::int64_t tile_weights[tile_size];
  std::int64_t leaf_weights[leaf_size];
  std::int64_t tile_start = -1;
  std::int64_t leaf_start;
  int tile_points;
  int leaf_points;

  /// A short tile is padded with copies of its last point.
  void load_tile(const SpaceJob& job, const Task& task) {
    if (tile_start == task.first_point) return;
    const Vector<double>& centre = task.tile->centre;
    tile_start = task.first_point;
    tile_points = static_cast<int>(task.tile->size);
    for (int r = 0; r * float_lanes < tile_points; ++r) {
      Vector<double> low = job.first.point(tile_start + std::int64_t{r} * float_lanes) - centre;
      Vector<double> high = low;
      for (int i = r * float_lanes; i < (r + 1) * float_lanes; ++i) {
        const std::int64_t row = tile_start + std::min(i, tile_points - 1);
        const Vector<double> offset = job.first.point(row) - centre;
        widen(low, high, offset);
        tile.set(i, make_offset(job.geometry, centre, offset, 1 - job.geometry.pivot));
        tile_weights[i] = job.first.weight(row);
      }
      boxes[r] = {to_float(0.5 * (low + high)), to_float(0.5 * (high - low))};
    }
  }

  /// A tree pads its leaves likewise. Returns whether any point may be in range of the tile.
  template <class Amount>
  bool load_leaf(const SpaceJob& job, const Ball& ball, std::int64_t index,
                 const SpaceFilter& filter) {
    const SpaceGeometry& geometry = job.geometry;
    leaf_start = index * leaf_size;
    leaf_points = static_cast<int>(job.second.node(0, index).size);
    if (!filter.is_usable()) return true;
    const Vector<double> middle = job.second.node(0, index).centre;
    for (int j = 0; j < leaf_size; ++j) {
      const Vector<double> offset = job.second.point(leaf_start + j) - middle + filter.shift;
      leaf.set(j, make_offset(geometry, ball.centre, offset, geometry.pivot));
    }
    for (int j = 0; is_weighed<Amount> && j < leaf_size; ++j)
      leaf_weights[j] = job.second.weight(leaf_start + j);
    return gaps_to({{}, ball.half_sides})
               .within(Limit::on_squares(geometry.reach.most + filter.slack)) != 0;
  }

  /// From each of the leaf's points to the nearest place in `box`, and to the farthest.
  [[nodiscard]] LeafSquares gaps_to(const Box& box) const {
    return measure(box,
                   [](const auto& point, const auto& half) { return squared_gap(point, half); });
  }
  [[nodiscard]] LeafSquares spans_to(const Box& box) const {
    return measure(box,
                   [](const auto& point, const auto& half) { return squared_span(point, half); });
  }

  template <class Measure>
  [[nodiscard]] ISOKERN_INLINE LeafSquares measure(const Box& box,
                                                   const Measure& squared_distance) const {
    LeafSquares found;
    ISOKERN_UNROLL
    for (int k = 0; k < leaf_registers; ++k) {
      found.squares[k] = squared_distance(leaf.in_register(k).position - broadcast(box.centre),
                                          broadcast(box.half_sides));
    }
    return found;
  }
};

}  // namespace isokern::sky::detail
