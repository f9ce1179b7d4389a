#pragma once

// The second stage of a catalogue: the sorted rows become vectors and whole weights, and balls
// are put around them.

#include "device_histogram.hpp"
#include "ordering.hpp"

namespace isokern::sky::detail {

/// The rows of one patch and one band. Their slots in the tree start with a tile.
struct RowGroup {
  std::int64_t first_row;
  std::int64_t first_slot;
  std::int64_t size;
  double units;  ///< In a weight of 1.
  int patch;
  int band;
};

struct RowGroups {
  const RowGroup* list;
  int size;

  [[nodiscard]] ISOKERN_INLINE int holding(std::int64_t slot) const {
    return first_unreached({1, size}, [&](int g) { return list[g].first_slot <= slot; }) - 1;
  }
};

template <class Positions>
struct GatherPoints {
  Columns<Positions> columns;
  RowGroups groups;
  const std::uint32_t* rows;
  double* coordinates;
  std::int64_t* weights;
  std::int64_t slots;

  KOKKOS_FUNCTION void operator()(std::int64_t slot) const {
    const RowGroup& group = groups.list[groups.holding(slot)];
    const std::int64_t place = core::min(slot - group.first_slot, group.size - 1);
    const std::uint32_t row = rows[group.first_row + place];
    // Rows come in no order.
    constexpr int ahead = 16;
    const std::uint32_t later = rows[group.first_row + core::min(place + ahead, group.size - 1)];
    columns.positions.prefetch(later);
    const Vector<double> point = columns.positions.point(row);
    coordinates[slot] = point.x;
    coordinates[slots + slot] = point.y;
    coordinates[2 * slots + slot] = point.z;
    if (columns.weight != nullptr) {
      weights[slot] = static_cast<std::int64_t>(::rint(columns.weight[row] * group.units));
    }
  }
};

struct GroupMoments {
  Wide weights;
  Wide squares;
};

/// Makes the tiles and the leaves, and sums each group's weights if there are any.
template <class Positions>
struct BoundPoints {
  Tree tree;
  RowGroups groups;
  Ball* balls;
  GroupMoments* moments;

  KOKKOS_FUNCTION void operator()(std::int64_t index) const {
    const bool is_tile = index < tree.tiles();
    const std::int64_t capacity = is_tile ? tile_size : leaf_size;
    const std::int64_t first = (is_tile ? index : index - tree.tiles()) * capacity;
    const int g = groups.holding(first);
    const RowGroup& group = groups.list[g];
    const std::int64_t left = core::max<std::int64_t>(group.first_slot + group.size - first, 0);
    const Ball ball = around(first, static_cast<int>(core::min(capacity, left)), group);
    if (!is_tile) {
      balls[tree.level_start[0] + index - tree.tiles()] = ball;
      return;
    }
    cut(first, ball, group, balls + index * most_pieces);
    if (tree.weights == nullptr) return;
    Int128 squares = 0;
    for (std::int64_t i = first; i < first + ball.size; ++i) {
      squares += Int128{tree.weights[i]} * tree.weights[i];
    }
    atomic_add_wide<Wide::size>(moments[g].weights.words, ball.weight);
    atomic_add_wide<Wide::size>(moments[g].squares.words, squares);
  }

  [[nodiscard]] KOKKOS_FUNCTION Ball around(std::int64_t first, int count,
                                            const RowGroup& group) const {
    Ball ball{{}, 0, count, 0, group.patch, group.band};
    Positions::bound_points(count, [&](int k) { return tree.point(first + k); }, ball);
    for (int k = 0; k < count; ++k) ball.weight += tree.weight(first + k);
    return ball;
  }

  /// Cuts a tile at its jumps, if that makes every piece a third as wide.
  KOKKOS_FUNCTION void cut(std::int64_t first, const Ball& tile, const RowGroup& group,
                           Ball* pieces) const {
    const double jump_squared = tile.radius * tile.radius / 4;
    int used = 0;
    int start = 0;
    for (int end = 1; end <= tile.size && used < most_pieces; ++end) {
      const bool jumps = end < tile.size && squared(tree.point(first + end) -
                                                    tree.point(first + end - 1)) > jump_squared;
      if (!jumps && (end < tile.size || start == 0)) continue;
      pieces[used] = around(first + start, end - start, group);
      if (pieces[used++].radius > tile.radius / 3) break;
      start = end;
    }
    if (start != tile.size) {
      pieces[0] = tile;
      used = 1;
    }
    for (; used < most_pieces; ++used) pieces[used] = {};
  }
};

template <class Positions>
struct BoundChildren {
  /// Above this level, a sum of weights might not fit 64 bits.
  static constexpr int top_weighed_level = 2;
  Tree tree;
  Ball* balls;
  int level;

  KOKKOS_FUNCTION void operator()(std::int64_t index) const {
    const std::int64_t first = index * fan_out;
    const Ball* children = &tree.node(level - 1, first);
    const auto count =
        static_cast<int>(core::min<std::int64_t>(fan_out, tree.nodes(level - 1) - first));
    Ball ball{{}, 0, 0, 0, children[0].patch, children[0].band};
    Positions::bound_balls(count, children, ball);
    if (tree.weights != nullptr && level > top_weighed_level) ball.band = various;
    for (int k = 0; k < count; ++k) {
      const Ball& child = children[k];

      ball.size += child.size;
      if (child.patch != ball.patch) ball.patch = various;
      if (child.band != ball.band) ball.band = various;
      if (ball.band != various) ball.weight += child.weight;
    }
    balls[tree.level_start[level] + index] = ball;
  }
};

/// Bounds each group in space by the largest nodes that it fills.
struct BoundGroups {
  Tree tree;
  RowGroups groups;
  GroupBounds* bounds;

  KOKKOS_FUNCTION void operator()(std::int64_t index) const {
    const RowGroup& group = groups.list[index];
    const std::int64_t first = group.first_slot / leaf_size;
    const std::int64_t end = first + core::ceil_div(group.size, leaf_size);
    const auto each = [&](const auto& visit) {
      for (std::int64_t leaf = first; leaf < end;) {
        int level = 0;
        std::int64_t leaves = 1;
        for (; leaf % (leaves * fan_out) == 0 && leaf + leaves * fan_out <= end; ++level) {
          leaves *= fan_out;
        }
        visit(tree.node(level, leaf / leaves));
        leaf += leaves;
      }
    };
    Ball ball{{}, 0, group.size, 0, group.patch, group.band};
    SpacePositions::bound_each(tree.node(0, first).centre, each, ball);
    bounds[index] = {first, end, ball};
  }
};

}  // namespace isokern::sky::detail
