#pragma once

// The GPU's schedule. Each warp works alone: it takes a task, its lanes test the children of a node
// together, and a `Counter` deals with the leaves that need it.

#include <cmath>
#include <isokern/core/detail/warp_team.hpp>

#include "counter.hpp"
#include "weigher.hpp"

namespace isokern::sky::detail {

/// A job's tasks in the order in which warps take them. The last are smaller, so that all warps end
/// together even if one of them meets a slow tile.
struct TaskOrder {
  Stint early;
  Stint late;

  [[nodiscard]] ISOKERN_INLINE std::int64_t tasks() const { return early.tasks() + late.tasks(); }
};

/// `warps` is the most that the backend can hold.
inline TaskOrder order_tasks(const SphereJob& job, std::int64_t warps) {
  TaskOrder order{job.whole, job.whole};
  order.late.tiles = 0;
  // Where a task is more than one node of leaves, there are so many that the end matters little.
  if (job.whole.run_bits > fan_out_bits || job.whole.tasks() == 0) return order;
  // About a quarter of the `warps` are resident, so this is two rounds.
  double tiles = double(warps) / 2 / job.whole.runs();
  // A tile then has only the leaves after it.
  if (job.distinct_rows) tiles = std::sqrt(2 * tiles * double(job.whole.tiles));
  order.late.tiles = core::min(static_cast<std::int64_t>(std::ceil(tiles)), job.whole.tiles);
  order.early.tiles -= order.late.tiles;
  order.late.first_tile += order.early.tiles * job.shares;
  order.late.run_bits = fan_out_bits - 2;
  if (job.distinct_rows)
    order.late.first_leaf = static_cast<int>(order.late.first_tile * (tile_size / leaf_size));
  return order;
}

/// No member may point to another, or nvcc keeps them all in local memory and forgets which
/// pointers are into scratch.
template <class Team, class Counter>
class WarpWalker {
 public:
  using Amount = typename Counter::Amount;

  struct Scratch {
    typename Counter::Scratch counter;
    Window<Amount> window;
  };

  ISOKERN_INLINE WarpWalker(const Team& team, const SphereJob& job, Scratch& scratch)
      : team_(team),
        job_(job),
        blocks_(scratch.counter.blocks),
        counter_(team, job, scratch.counter, scratch.window) {}

  ISOKERN_INLINE void run(const TaskOrder& order) {
    while (true) {
      std::int64_t index = 0;
      if (team_.lane() == 0) index = core::atomic_add(job_.next_task, 1);
      index = team_.shuffle(index, 0);
      if (index >= order.tasks()) break;
      const bool is_late = index >= order.early.tasks();
      if (is_late) index -= order.early.tasks();
      for_each_piece(job_, is_late ? order.late : order.early, index, [&](const Task& task) {
        // Both stints have the same root.
        walk(order.early, task,
             [&](int level, std::int64_t node) { return open(task, level, node); });
      });
    }
    counter_.histogram().flush();
  }

 private:
  ISOKERN_INLINE std::uint32_t open(const Task& task, int level, std::int64_t node) {
    counter_.histogram().make_room();
    const Ball& tile = *task.tile;
    std::uint32_t children = 0;
    for (int child = team_.lane(); child < fan_out; child += Team::lanes) {
      const std::int64_t index = node * fan_out + child;
      const auto encounter = classify_nodes(job_, task, level - 1, index);
      if (encounter.kind == Meeting::one_cell) {
        const Ball& ball = job_.second.node(level - 1, index);
        counter_.histogram().add(job_.sums.rows(tile, ball), encounter.span.straddled.first - 1,
                                 whole_amount<Amount>(tile, ball));
      } else if (level == 1 && encounter.needs_opening()) {
        plan_block<Counter::polynomials>(job_, tile, job_.second.node(0, index), encounter,
                                         Counter::limits, blocks_[child]);
      }
      children |= team_.ballot(encounter.needs_opening()) << (child - team_.lane());
    }
    if (level > 1 || children == 0) return children;

    counter_.load_tile(task);
    team_.warp_barrier();
    for (; children != 0; children &= children - 1) {
      const int child = core::lowest_bit(children);
      count_leaf(tile, node * fan_out + child, blocks_[child]);
    }
    counter_.finish_node();
    return 0;
  }

  ISOKERN_INLINE void count_leaf(const Ball& tile, std::int64_t index, const Block& block) {
    const Ball& leaf = job_.second.node(0, index);
    const EdgeRange bins = block.bins<Counter::polynomials>();
    counter_.histogram().cover(job_.sums.rows(tile, leaf), bins.first, bins.size());
    counter_.count_block(block, leaf, {index * leaf_size, static_cast<int>(leaf.size)});
    team_.warp_barrier();
  }

  const Team& team_;
  const SphereJob& job_;
  Block* blocks_;
  Counter counter_;
};

template <class Walker>
struct WarpSchedule {
  SphereJob job;
  TaskOrder order;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    Walker(team, job, team.template scratch<typename Walker::Scratch>()[team.warp()]).run(order);
  }
};

/// A thread has so few registers that `Resident` teams of `Warps` can share a multiprocessor.
template <class Counter, class Team, int Warps, int Resident, class Exec>
void launch_walkers(const char* label, const Exec& exec, const SphereJob& job) {
  using Walker = WarpWalker<Team, Counter>;
  constexpr int warps = core::is_gpu<Exec> ? Warps : 1;
  const std::int64_t most_teams = core::max(core::concurrency(exec) / (warps * Team::lanes), 1);
  const TaskOrder order = order_tasks(job, most_teams * warps);
  const auto teams = static_cast<int>(core::min(most_teams, core::ceil_div(order.tasks(), warps)));
  core::launch_warp_teams<Team::lanes, core::TeamBounds<Warps * 32, Resident>>(
      label, exec, {teams, warps, warps * sizeof(typename Walker::Scratch)},
      WarpSchedule<Walker>{job, order});
}

template <int Lanes, class Exec>
void count_with_warps(const Exec& exec, const SphereJob& job) {
  using Team = core::WarpTeam<Exec, Lanes>;
  constexpr const char* label = "isokern::sky::count_pairs::warps";
  if (job.sums.weights != nullptr) {
    launch_walkers<WarpWeigher<Team>, Team, 2, 6>("isokern::sky::count_pairs::weigh", exec, job);
  } else if (job.geometry.grid.deviation > coarse_tolerance) {
    // Uneven bins leave more registers to the other methods.
    launch_walkers<WarpCounter<Team, Polynomials::none>, Team, 4, 5>(label, exec, job);
  } else {
    launch_walkers<WarpCounter<Team, Polynomials::cubic_too>, Team, 4, 4>(label, exec, job);
  }
}

}  // namespace isokern::sky::detail
