#pragma once

// The second stage of a catalogue: the sorted rows become unit vectors and whole weights, and balls
// are put around them.

#include "ordering.hpp"
#include "sink.hpp"

namespace isokern::sky::detail {

/// The rows of one patch and one band. Their slots in the tree start with a tile.
struct Group {
  std::int64_t first_row;
  std::int64_t first_slot;
  std::int64_t size;
  double units;  ///< In a weight of 1.
  int patch;
  int band;
};

struct Groups {
  const Group* list;
  int size;

  [[nodiscard]] ISOKERN_INLINE int holding(std::int64_t slot) const {
    return first_unreached({1, size}, [&](int g) { return list[g].first_slot <= slot; }) - 1;
  }
};

struct GatherPoints {
  Columns columns;
  Groups groups;
  const std::uint32_t* rows;
  double* coordinates;
  std::int64_t* weights;
  std::int64_t slots;

  KOKKOS_FUNCTION void operator()(std::int64_t slot) const {
    const Group& group = groups.list[groups.holding(slot)];
    const std::int64_t place = core::min(slot - group.first_slot, group.size - 1);
    const std::uint32_t row = rows[group.first_row + place];
    const Vector<double> point = unit_vector(columns.ra[row], columns.dec[row]);
    coordinates[slot] = point.x;
    coordinates[slots + slot] = point.y;
    coordinates[2 * slots + slot] = point.z;
    if (columns.weight != nullptr) {
      weights[slot] = static_cast<std::int64_t>(::rint(columns.weight[row] * group.units));
    }
  }
};

/// The direction of the middle of the box around `count` unit vectors.
template <class Member>
ISOKERN_INLINE Vector<double> middle_direction(int count, const Member& member) {
  Vector<double> low = member(0);
  Vector<double> high = low;
  for (int k = 1; k < count; ++k) widen(low, high, member(k));
  const Vector<double> middle = low + high;
  const double length = core::sqrt(squared(middle));
  if (length < 1e-3) return member(0);
  return {middle.x / length, middle.y / length, middle.z / length};
}

struct GroupMoments {
  Wide weights;
  Wide squares;
};

/// Makes the tiles and the leaves, and sums each group's weights if there are any.
struct BoundPoints {
  Tree tree;
  Groups groups;
  Ball* balls;
  GroupMoments* moments;

  KOKKOS_FUNCTION void operator()(std::int64_t index) const {
    const bool is_tile = index < tree.tiles();
    const std::int64_t capacity = is_tile ? tile_size : leaf_size;
    const std::int64_t first = (is_tile ? index : index - tree.tiles()) * capacity;
    const int g = groups.holding(first);
    const Group& group = groups.list[g];
    const std::int64_t left = core::max<std::int64_t>(group.first_slot + group.size - first, 0);
    const auto count = static_cast<int>(core::min(capacity, left));

    const auto point = [&](int k) { return tree.point(first + k); };
    const Vector<double> centre = middle_direction(count, point);
    double chord_squared = 0;
    for (int k = 0; k < count; ++k) {
      chord_squared = core::max(chord_squared, squared(point(k) - centre));
    }
    // Rounded up before the arcsine, which is steep at the antipode.
    chord_squared = core::min(chord_squared * (1 + 1e-14), 4.0);
    const double radius = 2 * core::atan2(core::sqrt(chord_squared), core::sqrt(4 - chord_squared));
    balls[index] = {centre, radius, count, count, group.patch, group.band};
    if (tree.weights == nullptr) return;

    std::int64_t sum = 0;
    Int128 squares = 0;
    for (int k = 0; k < count; ++k) {
      const std::int64_t weight = tree.weights[first + k];
      sum += weight;
      squares += Int128{weight} * weight;
    }
    balls[index].weight = sum;
    if (!is_tile) return;
    atomic_add_wide<Wide::size>(moments[g].weights.words, sum);
    atomic_add_wide<Wide::size>(moments[g].squares.words, squares);
  }
};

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
    const Vector<double> centre =
        middle_direction(count, [&](int k) { return children[k].centre; });
    Ball ball{centre, 0, 0, 0, children[0].patch, children[0].band};
    if (tree.weights != nullptr && level > top_weighed_level) ball.band = various;
    for (int k = 0; k < count; ++k) {
      const Ball& child = children[k];
      const double apart = angle_between(centre, child.centre);
      ball.radius = core::max(ball.radius, apart + child.radius + angle_margin);
      ball.size += child.size;
      if (child.patch != ball.patch) ball.patch = various;
      if (child.band != ball.band) ball.band = various;
      if (ball.band != various) ball.weight += child.weight;
    }
    balls[tree.level_start[level] + index] = ball;
  }
};

}  // namespace isokern::sky::detail
