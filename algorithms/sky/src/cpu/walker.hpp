#pragma once

#include "histogram.hpp"

namespace isokern::sky::detail {

/// One CPU thread's walk. A `Counter` deals with the leaves that need it. It takes up to 100 KB,
/// which may be more than an OpenMP thread's stack.
template <class Geometry, class Amount, class Counter>
class SimdWalker {
 public:
  /// `arguments` are for the counter.
  template <class... Arguments>
  SimdWalker(const Job<Geometry>& job, Amount* cells, const Arguments&... arguments)
      : job_(job), histogram_(job, cells), counter_(job, histogram_, arguments...) {}

  /// Takes tasks until none is left.
  void work_on(const Stint& stint, std::int64_t* next_task) {
    for (std::int64_t index = 0; (index = core::atomic_add(next_task, 1)) < stint.tasks();) {
      for_each_piece(job_, stint, index, [&](const Task& task) {
        walk(stint, task, [&](int level, std::int64_t node) { return open(task, level, node); });
      });
    }
  }

  void finish() { histogram_.flush(); }
  Counter& counter() { return counter_; }

 private:
  std::uint32_t open(const Task& task, int level, std::int64_t node) {
    const Ball& tile = *task.tile;
    // All first, so that the long latencies of their square roots and divisions overlap.
    Encounter<Geometry> encounters[fan_out];
    for (int child = 0; child < fan_out; ++child) {
      encounters[child] = classify_nodes(job_, task, level - 1, node * fan_out + child);
    }
    std::uint32_t children = 0;
    for (int child = 0; child < fan_out; ++child) {
      const Encounter<Geometry>& encounter = encounters[child];
      if (encounter.kind == Meeting::none) continue;
      if (level > 1 && encounter.needs_opening()) {
        children |= 1U << child;
        continue;
      }
      const std::int64_t index = node * fan_out + child;
      const Ball& ball = job_.second.node(level - 1, index);
      const EdgeRange cells = job_.geometry.cells_of(encounter.span);
      histogram_.cover(tile, ball, cells);
      if (encounter.kind == Meeting::one_cell) {
        histogram_.add(cells.first, whole_amount<Amount>(tile, ball));
      } else {
        counter_.count_leaf(task, index, encounter);
      }
    }
    return children;
  }

  const Job<Geometry>& job_;
  ThreadHistogram<Geometry, Amount> histogram_;
  Counter counter_;
};

}  // namespace isokern::sky::detail
