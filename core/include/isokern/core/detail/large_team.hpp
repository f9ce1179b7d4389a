#pragma once

// Teams of warps that each have a multiprocessor to themselves, for a kernel that gains more from
// one large scratch than from several teams.

#include <isokern/core/detail/warp_team.hpp>

namespace isokern::detail {

/// The most scratch that such a team may plan for: from 64 KB on a T4 to 227 KB on an H100.
template <class Exec>
std::size_t large_scratch_limit([[maybe_unused]] const Exec& exec) {
  if constexpr (is_gpu<Exec>) {
    if (test_knobs.scratch_bytes == 0) return Gpu<Exec>::large_scratch(exec);
  }
  return scratch_limit<Exec>();
}

/// How many such teams of warps of `Lanes` run at once.
template <int Lanes, class Exec>
int large_teams(const Exec& exec) {
  if constexpr (is_gpu<Exec>) {
    return Gpu<Exec>::multiprocessors(exec);
  } else {
    return max(concurrency(exec) / Lanes, 1);
  }
}

template <class Exec, int Lanes>
using LargeTeam =
    std::conditional_t<is_gpu<Exec>, WarpTeam<Exec, Lanes, LargeTeamMember>, WarpTeam<Exec, Lanes>>;

template <class Team, class Kernel>
struct LargeTeamEntry {
  Kernel kernel;

  ISOKERN_INLINE void operator()(const LargeTeamMember& member) const {
    kernel(Team(member, member.scratch));
  }
};

/// Calls `kernel(const LargeTeam<Exec, Lanes>&)` in every thread of `teams` teams of `Warps`. On a
/// host, where only tests come, a team has one warp.
template <int Lanes, int Warps, class Exec, class Kernel>
void launch_large_teams(const std::string& label, const Exec& exec, int teams,
                        std::size_t scratch_bytes, const Kernel& kernel) {
  if constexpr (is_gpu<Exec>) {
    if (teams == 0) return;
    Gpu<Exec>::template launch_large_teams<Warps * Lanes>(
        label, exec, teams, scratch_bytes, LargeTeamEntry<LargeTeam<Exec, Lanes>, Kernel>{kernel});
  } else {
    launch_warp_teams<Lanes>(label, exec, {teams, 1, scratch_bytes}, kernel);
  }
}

}  // namespace isokern::detail
