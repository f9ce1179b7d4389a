#pragma once

// The choice between the plain schedule and the GPU's, for a kernel that gives each item a team.

#include "each_item.hpp"
#include "gpu/thread_group.hpp"

namespace isokern::gp::detail {

/// Kernels that only copy need no buffer, and get the teams of sensors with so many rows.
inline constexpr int copying_rows = 1024;

/// Calls `job(team, item, buffer)` for each of `count` items of up to `rows` rows. The two numbers
/// are those of for_each_item_in_groups.
template <int Resident, int LeastGroup = 2, class Exec, class Job>
void launch_items(const char* label, std::size_t count, int rows, const Job& job,
                  core::WorkspaceScope<Exec>& scope) {
  if (count == 0) return;
  const auto items = static_cast<int>(count);
  if constexpr (core::is_gpu<Exec> && core::has_tuned_schedule<Exec>) {
    if (scope.schedule() == Schedule::tuned)
      return for_each_item_in_groups<Resident, LeastGroup>(label, items, rows, job, scope);
  }
  for_each_item(label, items, rows, job, scope);
}

}  // namespace isokern::gp::detail
