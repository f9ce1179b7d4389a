#pragma once

// The walk of one tile down the other catalogue's tree. Every schedule follows it, with either
// `Geometry`: SphereGeometry or SpaceGeometry.

#include <isokern/core/detail/bits.hpp>

#include "device_histogram.hpp"
#include "edge_range.hpp"
#include "vectors.hpp"

namespace isokern::sky::detail {

inline constexpr int fan_out_bits = 5;
static_assert(fan_out == 1 << fan_out_bits);

/// The pairs of some tiles of a job's `first` with some leaves of its `second`. The leaves are cut
/// into runs at each multiple of 2^run_bits, and a task is one tile against one run.
struct Stint {
  std::int64_t first_tile;
  std::int64_t tiles;
  int first_leaf;
  int end_leaf;
  int run_bits;

  [[nodiscard]] ISOKERN_INLINE int runs() const {
    return ((end_leaf - 1) >> run_bits) - (first_leaf >> run_bits) + 1;
  }
  [[nodiscard]] ISOKERN_INLINE std::int64_t tasks() const { return tiles * runs(); }
  /// Of the nodes that hold a run.
  [[nodiscard]] ISOKERN_INLINE int root_level() const {
    return core::ceil_div(run_bits, fan_out_bits);
  }
};

/// One count, or one share of it.
template <class Geometry>
struct Job {
  Tree first;
  Tree second;
  bool distinct_rows;  ///< The trees are one, and only pairs with i < j count.
  Geometry geometry;
  std::int64_t share;
  std::int64_t shares;  ///< The step from one tile of a stint to the next.
  Stint whole;
  std::int64_t* next_task;  ///< Of `whole`.
  DeviceHistogram sums;
  /// If not 0, a pair weighs this times its separation times its two weights.
  double separation_scale;

  /// Drops a number that is not a cell.
  template <class Amount>
  ISOKERN_INLINE void add_cell(Rows rows, int cell, const Amount& amount) const {
    if (cell < 0 || cell >= geometry.cells()) return;
    geometry.for_each_bin_of(cell, [&](int bin) { sums.add(rows, bin, amount); });
  }

  /// What the pair of point i of `first` and point j of `second` amounts to, if it is in a bin.
  template <class Amount>
  [[nodiscard]] ISOKERN_INLINE Amount amount_of(std::int64_t i, std::int64_t j) const {
    if constexpr (is_weighed<Amount>) {
      if (separation_scale == 0) return {Int128{first.weight(i)} * second.weight(j), 1};
      const double weight = double(first.weight(i)) * double(second.weight(j));
      const double separation = geometry.separation(first.point(i), second.point(j));
      return {nearest_integer(weight * (separation * separation_scale)), 1};
    } else {
      return 1;
    }
  }
};

/// One piece of a task's tile; to the rest of the count it is a short tile.
struct Task {
  const Ball* tile;
  std::int64_t first_point;
  int first_leaf;
  int end_leaf;
};

/// Calls `run(task)` for each piece of task number `index`.
template <class Geometry, class Run>
ISOKERN_INLINE void for_each_piece(const Job<Geometry>& job, const Stint& stint, std::int64_t index,
                                   const Run& run) {
  const std::int64_t tile = stint.first_tile + index / stint.runs() * job.shares;
  const auto run_number =
      static_cast<int>(index % stint.runs()) + (stint.first_leaf >> stint.run_bits);
  Task task{&job.first.piece(tile, 0), tile * tile_size,
            core::max(run_number << stint.run_bits, stint.first_leaf),
            core::min((run_number + 1) << stint.run_bits, stint.end_leaf)};
  ISOKERN_NO_UNROLL
  for (int piece = 0; piece < most_pieces && task.tile->size != 0; ++piece) {
    if (job.distinct_rows) {
      task.first_leaf = core::max(task.first_leaf, static_cast<int>(task.first_point / leaf_size));
    }
    if (task.first_leaf >= task.end_leaf) return;
    run(task);
    task.first_point += (task.tile++)->size;
  }
}

/// Where a tile's pairs with a node are: in no bin, all in one cell, or in several. Overlapping
/// ones share points.
enum class Meeting { none, one_cell, mixed, overlapping };

template <class Geometry>
struct Encounter {
  Meeting kind = Meeting::none;
  typename Geometry::Span span{};

  [[nodiscard]] ISOKERN_INLINE bool needs_opening() const { return kind >= Meeting::mixed; }
};

template <class Geometry>
ISOKERN_INLINE Encounter<Geometry> classify_nodes(const Job<Geometry>& job, const Task& task,
                                                  int level, std::int64_t index) {
  const std::int64_t first_leaf = index << fan_out_bits * level;
  if (first_leaf >= task.end_leaf || (index + 1) << fan_out_bits * level <= task.first_leaf)
    return {};
  const Ball& node = job.second.node(level, index);
  typename Geometry::Span span;
  if (node.size == 0 || !job.geometry.find_span(*task.tile, job.second, level, index, span))
    return {};
  if (job.distinct_rows && first_leaf * leaf_size < task.first_point + task.tile->size) {
    return {Meeting::overlapping, span};
  }
  const bool whole = job.geometry.cells_of(span).size() == 1 && job.sums.takes_whole(node) &&
                     job.separation_scale == 0;
  return {whole ? Meeting::one_cell : Meeting::mixed, span};
}

/// Goes depth first from the node that holds the task's leaves. `open(level, node)` deals with the
/// node's children, and returns a bit for each that must be opened in turn.
template <class Open>
ISOKERN_INLINE void walk(const Stint& stint, const Task& task, const Open& open) {
  std::uint32_t unopened[max_levels] = {};
  const int root_level = stint.root_level();
  int level = root_level;
  std::int64_t node = std::int64_t{task.first_leaf} >> fan_out_bits * level;
  while (true) {
    std::uint32_t children = open(level, node);
    while (children == 0) {
      if (level == root_level) return;
      children = unopened[++level];
      node /= fan_out;
    }
    unopened[level--] = children & (children - 1);
    node = node * fan_out + core::lowest_bit(children);
  }
}

}  // namespace isokern::sky::detail
