#pragma once

// Launches in which each warp has a task of its own, and waits for no other.

#include <isokern/core/detail/warp_team.hpp>

namespace isokern::detail {

template <class Kernel>
struct WarpTaskEntry {
  Kernel kernel;
  int tasks;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const int task = team.index() * team.warps() + team.warp();
    if (task < tasks) kernel(team, task);
  }
};

/// The calling warp's own T in its team's scratch.
template <class T, class Team>
ISOKERN_INLINE T& warp_scratch(const Team& team) {
  return team.template scratch<T>()[team.warp()];
}

/// Calls `kernel(team, task)` in every lane of a warp for each of `tasks`, with `scratch_each`
/// bytes for `warp_scratch`. Consecutive tasks fill a team of `Bounds`, and so share its cache.
template <int Lanes, class Bounds, class Exec, class Kernel>
void launch_warp_tasks(const std::string& label, const Exec& exec, std::int64_t tasks,
                       std::size_t scratch_each, const Kernel& kernel) {
  constexpr int warps = is_gpu<Exec> ? Bounds::threads / Lanes : 1;
  launch_warp_teams<Lanes, Bounds>(
      label, exec, {static_cast<int>(ceil_div(tasks, warps)), warps, warps * scratch_each},
      WarpTaskEntry<Kernel>{kernel, static_cast<int>(tasks)});
}

}  // namespace isokern::detail
