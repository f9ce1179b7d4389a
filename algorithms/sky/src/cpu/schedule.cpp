#include "schedule.hpp"

#include <memory>

#include "edge.hpp"
#include "polynomial_counter.hpp"

namespace isokern::sky::detail::ISOKERN_SIMD_LEVEL {
namespace {

template <class Amount>
class SimdWalker {
 public:
  SimdWalker(const Job& job, Amount* bins) : job_(job), histogram_(job.sums, bins) {
    block_.job = &job;
    block_.tile_start = -1;
  }

  void run() {
    for (std::int64_t index = 0; (index = core::atomic_add(job_.next_task, 1)) < job_.tasks;) {
      for_each_piece(job_, index, [&](const Task& task) {
        walk(job_, task, [&](int level, std::int64_t node) { return open(task, level, node); });
      });
    }
    histogram_.flush();
  }

 private:
  static constexpr EdgePassLimits limits{2, 48};

  std::uint32_t open(const Task& task, int level, std::int64_t node) {
    const Ball& tile = *task.tile;
    // All first, so that the long latencies of their square roots and divisions overlap.
    Encounter encounters[fan_out];
    for (int child = 0; child < fan_out; ++child) {
      encounters[child] = classify_nodes(job_, task, level - 1, node * fan_out + child);
    }
    std::uint32_t children = 0;
    for (int child = 0; child < fan_out; ++child) {
      const Encounter& encounter = encounters[child];
      if (encounter.kind == Encounter::none) continue;
      if (level > 1 && encounter.needs_opening()) {
        children |= 1U << child;
        continue;
      }
      const std::int64_t index = node * fan_out + child;
      const Ball& ball = job_.second.node(level - 1, index);
      histogram_.cover(tile, ball, encounter.straddled);
      if (encounter.kind == Encounter::one_bin) {
        histogram_.add(encounter.bin(), whole_amount<Amount>(tile, ball));
        continue;
      }
      if (block_.tile_start != task.first_point) block_.load_tile(task);
      plan_block(job_, tile, ball, encounter, limits, block_.plan);
      block_.load_leaf<Amount>(ball, index);
      switch (block_.plan.method) {
        case Block::by_edge: count_by_edge(whole_amount<Amount>(tile, ball)); break;
        case Block::by_polynomial: polynomial_.count(); break;
        case Block::exactly: count_exactly(); break;
      }
    }
    return children;
  }

  void count_exactly() {
    for (int j = 0; j < block_.leaf_points; ++j) {
      std::int64_t rows = block_.tile_points;
      if (job_.distinct_rows) rows = std::min(rows, block_.leaf_start + j - block_.tile_start);
      for (int i = 0; i < rows; ++i) {
        histogram_.add(block_.exact(i, j, block_.plan.straddled), block_.pair<Amount>(i, j));
      }
    }
  }

  void count_by_edge(const Amount& all) {
    const EdgeRange range = block_.plan.straddled;
    Amount counted{};
    for (int edge = range.first; edge < range.last; ++edge) {
      const auto below = count_below<Amount>(block_, edge);
      histogram_.add(edge - 1, below - counted);
      counted = below;
    }
    histogram_.add(range.last - 1, all - counted);
  }

  SimdBlock block_{};
  const Job& job_;
  ThreadHistogram<Amount> histogram_;
  PolynomialCounter<Amount> polynomial_{block_, histogram_};
};

/// A walker takes up to 64 KB, which may be all of an OpenMP thread's stack.
template <class Amount>
void walk_on_the_heap(const Job& job, Amount* bins) {
  std::make_unique<SimdWalker<Amount>>(job, bins)->run();
}

}  // namespace

void count_with_simd(const Job& job, std::int64_t* bins) { walk_on_the_heap(job, bins); }
void count_with_simd(const Job& job, Weighed* bins) { walk_on_the_heap(job, bins); }

}  // namespace isokern::sky::detail::ISOKERN_SIMD_LEVEL
