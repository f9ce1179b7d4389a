#pragma once

// The walk of one tile down the other catalogue's tree, and the choice of method at each leaf.
// Every schedule follows it.

#include <isokern/core/detail/bits.hpp>

#include "bin_polynomial.hpp"
#include "device_histogram.hpp"

namespace isokern::sky::detail {

/// One count. Its tasks are each a tile of `first` against a node of `second` at `root_level`.
struct Job {
  Tree first;
  Tree second;
  bool distinct_rows;  ///< The trees are one, and only pairs with i < j count.
  const Edge* edges;
  int bins;
  Grid grid;
  double longest_chord;  ///< Of a pair in any bin.
  std::int64_t share;
  std::int64_t shares;
  int root_level;
  std::int64_t tasks;
  std::int64_t* next_task;
  DeviceHistogram sums;

  [[nodiscard]] ISOKERN_INLINE bool is_bin(int bin) const { return bin >= 0 && bin < bins; }
};

/// One piece of a task's tile; to the rest of the count it is a short tile.
struct Task {
  const Ball* tile;
  std::int64_t first_point;
  std::int64_t root;
};

/// Calls `run(task)` for each piece of task number `index`.
template <class Run>
ISOKERN_INLINE void for_each_piece(const Job& job, std::int64_t index, const Run& run) {
  const std::int64_t roots = job.second.nodes(job.root_level);
  const std::int64_t tile = job.share + index / roots * job.shares;
  Task task{&job.first.piece(tile, 0), tile * tile_size, index % roots};
  ISOKERN_NO_UNROLL
  for (int piece = 0; piece < most_pieces && task.tile->size != 0; ++piece) {
    run(task);
    task.first_point += (task.tile++)->size;
  }
}

/// How a tile's pairs with a node lie among the bins.
struct Encounter {
  enum Kind { none, one_bin, mixed, overlapping };
  Kind kind = none;
  EdgeRange straddled{};  ///< Empty for `one_bin`: the bin is the one before it.
  double angle = 0;       ///< Between the centres.

  [[nodiscard]] ISOKERN_INLINE int bin() const { return straddled.first - 1; }
  [[nodiscard]] ISOKERN_INLINE bool needs_opening() const { return kind >= mixed; }
};

struct AngleRange {
  double least;
  double most;
};

/// Bounds the angles from `centre` to a leaf across a jump of the curve, whose ball is mostly
/// empty.
ISOKERN_INLINE AngleRange angles_to_points(const Tree& tree, std::int64_t leaf,
                                           const Vector<double>& centre) {
  AngleRange chords{4, 0};
  ISOKERN_NO_UNROLL
  for (int k = 0; k < tree.node(0, leaf).size; ++k) {
    const double chord_squared = squared(tree.point(leaf * leaf_size + k) - centre);
    chords = {core::min(chords.least, chord_squared), core::max(chords.most, chord_squared)};
  }
  return {angle_of_chord(chords.least * (1 - 1e-14)), angle_of_chord(chords.most * (1 + 1e-14))};
}

ISOKERN_INLINE Encounter classify_nodes(const Job& job, const Task& task, int level,
                                        std::int64_t index) {
  const Ball& tile = *task.tile;
  if (index >= job.second.nodes(level)) return {};
  static_assert(leaf_size == 32 && fan_out == 32);
  const int size_bits = 5 * (level + 1);
  if (job.distinct_rows && (index + 1) << size_bits <= task.first_point) return {};
  const Ball& node = job.second.node(level, index);
  if (node.size == 0) return {};
  const double radii = tile.radius + node.radius + angle_margin;
  const double reach = job.longest_chord + radii;
  if (squared(tile.centre - node.centre) > reach * reach) return {};

  const double angle = angle_between(tile.centre, node.centre);
  const auto edges_up_to = [&](int from, double limit) {
    return first_unreached({from, job.bins + 1},
                           [&](int k) { return job.edges[k].angle <= limit; });
  };
  AngleRange range{angle - node.radius, angle + node.radius};
  if (level == 0 && node.radius > 8 * tile.radius) {
    range = angles_to_points(job.second, index, tile.centre);
  }
  const int first = edges_up_to(0, range.least - tile.radius - angle_margin);
  const EdgeRange straddled{first, edges_up_to(first, range.most + tile.radius + angle_margin)};
  if (straddled.size() == 0 && !job.is_bin(first - 1)) return {};
  if (job.distinct_rows && index << size_bits < task.first_point + tile.size) {
    return {Encounter::overlapping, straddled, angle};
  }
  const bool whole = straddled.size() == 0 && job.sums.takes_whole(node);
  return {whole ? Encounter::one_bin : Encounter::mixed, straddled, angle};
}

/// How to count the pairs of a tile and a leaf.
struct Block {
  enum Method {
    by_edge,        ///< One pass for each straddled edge counts the keys below it.
    by_polynomial,  ///< One pass reads each pair's bin.
    exactly,        ///< `exact_bin` for each pair.
  };
  Method method;
  EdgeRange straddled;
  Filter filter;
  BinPolynomial polynomial;
};

/// The most edges for which a schedule's `by_edge` is faster than each other method.
struct EdgePassLimits {
  int before_polynomial;
  int before_exact;
};

ISOKERN_INLINE void plan_block(const Job& job, const Ball& tile, const Ball& leaf,
                               const Encounter& encounter, EdgePassLimits limits, Block& block) {
  const int edges = encounter.straddled.size();
  block.straddled = encounter.straddled;
  block.method = Block::exactly;
  if (encounter.kind == Encounter::overlapping) return;
  block.filter = make_filter(tile, leaf);
  if (edges > limits.before_polynomial &&
      fit_polynomial(tile, leaf, encounter.angle, block.filter, job.grid, block.polynomial)) {
    block.method = Block::by_polynomial;
  } else if (edges <= limits.before_exact) {
    block.method = Block::by_edge;
  }
}

/// Goes depth first from the task's root. `open(level, node)` deals with the node's children, and
/// returns a bit for each that must be opened in turn.
template <class Open>
ISOKERN_INLINE void walk(const Job& job, const Task& task, const Open& open) {
  std::uint32_t unopened[max_levels] = {};
  int level = job.root_level;
  std::int64_t node = task.root;
  while (true) {
    std::uint32_t children = open(level, node);
    while (children == 0) {
      if (level == job.root_level) return;
      children = unopened[++level];
      node /= fan_out;
    }
    unopened[level--] = children & (children - 1);
    node = node * fan_out + core::lowest_bit(children);
  }
}

}  // namespace isokern::sky::detail
