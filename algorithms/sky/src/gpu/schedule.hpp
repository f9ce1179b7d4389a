#pragma once

// The GPU's schedule. Each warp works alone: it takes a task, its lanes test the children of a node
// together, and a `Counter` deals with the leaves that need it.

#include <isokern/core/detail/warp_team.hpp>

#include "counter.hpp"
#include "weigher.hpp"

namespace isokern::sky::detail {

/// No member may point to another, or nvcc keeps them all in local memory and forgets which
/// pointers are into scratch.
template <class Team, class Counter>
class WarpWalker {
 public:
  using Amount = typename Counter::Amount;

  struct Scratch {
    typename Counter::Scratch counter;
    Window<Amount> window;
    Block blocks[fan_out];
  };

  ISOKERN_INLINE WarpWalker(const Team& team, const SphereJob& job, Scratch& scratch)
      : team_(team),
        job_(job),
        blocks_(scratch.blocks),
        counter_(team, job, scratch.counter, scratch.window) {}

  ISOKERN_INLINE void run() {
    while (true) {
      std::int64_t index = 0;
      if (team_.lane() == 0) index = core::atomic_add(job_.next_task, 1);
      index = team_.shuffle(index, 0);
      if (index >= job_.whole.tasks()) break;
      for_each_piece(job_, job_.whole, index, [&](const Task& task) {
        walk(job_.whole, task,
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
        plan_block(job_, tile, job_.second.node(0, index), encounter, Counter::limits,
                   blocks_[child]);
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
    return 0;
  }

  ISOKERN_INLINE void count_leaf(const Ball& tile, std::int64_t index, const Block& block) {
    const Ball& leaf = job_.second.node(0, index);
    const bool fitted = block.method == Block::by_polynomial;
    counter_.histogram().cover(job_.sums.rows(tile, leaf),
                               fitted ? block.polynomial.first_bin : block.straddled.first - 1,
                               fitted ? block.polynomial.cells : block.straddled.size() + 1);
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

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    Walker(team, job, team.template scratch<typename Walker::Scratch>()[team.warp()]).run();
  }
};

/// A thread has so few registers that `Resident` teams of `Warps` can share a multiprocessor.
template <template <class> class Counter, int Lanes, int Warps, int Resident, class Exec>
void launch_walkers(const char* label, const Exec& exec, const SphereJob& job) {
  using Team = core::WarpTeam<Exec, Lanes>;
  using Walker = WarpWalker<Team, Counter<Team>>;
  constexpr int warps = core::is_gpu<Exec> ? Warps : 1;
  const std::int64_t most_teams = core::max(core::concurrency(exec) / (warps * Lanes), 1);
  const auto teams =
      static_cast<int>(core::min(most_teams, core::ceil_div(job.whole.tasks(), warps)));
  core::launch_warp_teams<Lanes, core::TeamBounds<Warps * 32, Resident>>(
      label, exec, {teams, warps, warps * sizeof(typename Walker::Scratch)},
      WarpSchedule<Walker>{job});
}

template <int Lanes, class Exec>
void count_with_warps(const Exec& exec, const SphereJob& job) {
  if (job.sums.weights == nullptr) {
    launch_walkers<WarpCounter, Lanes, 4, 5>("isokern::sky::count_pairs::warps", exec, job);
  } else {
    launch_walkers<WarpWeigher, Lanes, 2, 6>("isokern::sky::count_pairs::weigh", exec, job);
  }
}

}  // namespace isokern::sky::detail
