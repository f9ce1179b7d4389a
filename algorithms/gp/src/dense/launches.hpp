#pragma once

// The launches of the dense form's kernels.

#include <algorithm>
#include <isokern/core/detail/tensor_cores.hpp>
#include <vector>

#include "../query_plan.hpp"
#include "../schedule.hpp"
#include "append.hpp"
#include "queries.hpp"

namespace isokern::gp::detail {

/// Lets the oldest reading go, from the dense ones of `sensors` that hold one more than their
/// window.
struct Slide {
  Store store;
  const std::int32_t* sensors;
  int window;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, int item, double* buffer) const {
    Sensor& sensor = store.sensors[sensors[item]];
    Progress progress = sensor.progress;
    if (sensor.states != 0 || progress.readings <= window) return;
    drop_oldest(team, sensor.prior, store.slot(sensor), progress, buffer);
    if (team.team_rank() == 0) sensor.progress = progress;
  }
};

template <class Exec>
struct DenseLaunches {
  core::WorkspaceScope<Exec>& scope;
  Store store;

  void append(const AppendPlan& plan, const Arrivals& arrivals, std::size_t runs,
              int window) const {
    const bool tuned = core::has_tuned_schedule<Exec> && scope.schedule() == Schedule::tuned;
    if constexpr (core::is_gpu<Exec> && core::has_tuned_schedule<Exec>) {
      if (tuned && runs != 0 && plan.most_added < min_block_rows) {
        return for_each_item_in_groups<3, 2>("isokern::gp::append::rows", static_cast<int>(runs),
                                             plan.longest, Append<false>{store, arrivals, window},
                                             scope);
      }
    }
    const BlockUnits units{tuned, tuned && core::may_use_tensor_cores<double>(scope.exec())};
    launch_items<2, 32>("isokern::gp::append::blocks", runs, plan.longest,
                        Append<true>{store, arrivals, window, units}, scope);
  }

  /// None of `sensors` has more than `longest` rows.
  void slide(const std::int32_t* sensors, std::size_t count, int longest, int window) const {
    launch_items<3>("isokern::gp::append::slide", count, longest, Slide{store, sensors, window},
                    scope);
  }

  void predict(const ArenaPlanner& planner, const Owners& owners, const QueryPlan& plan,
               const Queries& queries, std::int64_t items) const {
    const bool means_alone = queries.predictions == nullptr;
    if (means_alone) {
      for_each_item("isokern::gp::predict::solve", static_cast<int>(plan.asked.size()),
                    plan.longest, SolveForMeans{store, queries}, scope);
    }
    if constexpr (!core::is_gpu<Exec> && core::has_tuned_schedule<Exec>) {
      if (scope.schedule() == Schedule::tuned) {
        // Smaller blocks where the threads would otherwise be idle.
        const std::int64_t share = core::ceil_div(items, 16 * core::concurrency(scope.exec()));
        const auto most =
            static_cast<int>(std::clamp<std::int64_t>(16 * share, 16, max_block_queries));
        const std::vector<Run> blocks = query_blocks(planner, owners, most);
        if (std::ssize(blocks) < items) {
          const PredictBlock job{store, queries, scope.take_copy(blocks).data()};
          return for_each_item("isokern::gp::predict::blocks", static_cast<int>(blocks.size()),
                               means_alone ? 0 : query_block_room(plan.longest, most), job, scope);
        }
      }
    }
    if (means_alone) {
      return core::for_each("isokern::gp::predict::means", scope.exec(), items,
                            PredictMean{store, queries});
    }
    launch_items<3>("isokern::gp::predict::rows", items, plan.longest, Predict{store, queries},
                    scope);
  }
};

}  // namespace isokern::gp::detail
