#include <memory>

#include "edge.hpp"
#include "polynomial_counter.hpp"
#include "schedule.hpp"
#include "walker.hpp"

namespace isokern::sky::detail::ISOKERN_SIMD_LEVEL {
namespace {

template <class Amount>
class SphereCounter {
 public:
  SphereCounter(const SphereJob& job, ThreadHistogram<SphereGeometry, Amount>& histogram)
      : job_(job), histogram_(histogram) {
    block_.job = &job;
  }

  void count_leaf(const Task& task, std::int64_t index,
                  const Encounter<SphereGeometry>& encounter) {
    const Ball& leaf = job_.second.node(0, index);
    block_.load_tile(task);
    block_.load_leaf<Amount>(leaf, index);
    plan_block(job_, *task.tile, leaf, encounter, limits, plan_);
    if (plan_.method == Block::exactly) return count_exactly();
    block_.make_terms(leaf, plan_.filter);
    if (plan_.method == Block::by_polynomial) return polynomial_.count();
    histogram_.add_by_edge(plan_.straddled, whole_amount<Amount>(*task.tile, leaf),
                           [&](int edge) { return count_below<Amount>(block_, edge); });
  }

 private:
  static constexpr EdgePassLimits limits{2, 48};

  void count_exactly() {
    for (int j = 0; j < block_.leaf_points; ++j) {
      const Vector<double> partner = job_.second.point(block_.leaf_start + j);
      std::int64_t rows = block_.tile_points;
      if (job_.distinct_rows) rows = std::min(rows, block_.leaf_start + j - block_.tile_start);
      for (int i = 0; i < rows; ++i) {
        histogram_.add(exact_bin(job_.first.point(block_.tile_start + i), partner,
                                 job_.geometry.edges, plan_.straddled),
                       block_.pair<Amount>(i, j));
      }
    }
  }

  SimdBlock block_{};
  Block plan_{};
  const SphereJob& job_;
  ThreadHistogram<SphereGeometry, Amount>& histogram_;
  PolynomialCounter<Amount> polynomial_{block_, plan_.polynomial, histogram_};
};

template <class Amount>
void count(const SphereJob& job, Amount* cells) {
  const auto walker =
      std::make_unique<SimdWalker<SphereGeometry, Amount, SphereCounter<Amount>>>(job, cells);
  walker->work_on(job.whole, job.next_task);
  walker->finish();
}

}  // namespace

void count_with_simd(const SphereJob& job, std::int64_t* cells) { count(job, cells); }
void count_with_simd(const SphereJob& job, Weighed* cells) { count(job, cells); }

}  // namespace isokern::sky::detail::ISOKERN_SIMD_LEVEL
