#pragma once

// The launch of a plain kernel that gives each matrix a team.

#include <algorithm>
#include <bit>
#include <isokern/core/detail/team.hpp>
#include <isokern/core/workspace.hpp>
#include <isokern/linalg/batch.hpp>
#include <isokern/linalg/detail/operand.hpp>

namespace isokern::linalg::detail {

/// Calls `visit(queue)` for classes of sizes that differ by at most a factor of two.
template <class Exec, class Visit>
void for_each_size_class(const Sizes<Exec>& sizes, const Visit& visit) {
  constexpr int tiny = 4;
  for (int up_to = sizes.largest(); up_to >= 0;) {
    const int above = up_to > tiny ? up_to / 2 : -1;
    if (const Queue queue = queue_of(sizes, above, up_to); queue.count != 0) visit(queue);
    up_to = above;
  }
}

/// The vector lanes that run down a column of `n` rows on a GPU.
inline int lanes_for(int n) {
  return static_cast<int>(std::bit_ceil<unsigned>(std::clamp(n, 4, 32)));
}

/// A GPU's team for a matrix of `n` rows: a thread to a column, and its lanes to the rows.
inline TeamShape shape_for(int n) {
  const auto threads = static_cast<int>(std::bit_floor<unsigned>(std::min(n / 8, 8)));
  return {0, std::max(threads, 32 / lanes_for(n)), 0, lanes_for(n)};
}

template <class Job>
struct EachMatrix {
  Job job;
  Queue queue;
  std::byte* memory;  ///< `bytes` for each team; null if they are in its scratch.
  std::size_t bytes;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    std::byte* const own =
        memory != nullptr ? memory + team.league_rank() * bytes : start_of_scratch(team);
    for (std::int64_t k = team.league_rank(); k < queue.count; k += team.league_size()) {
      ScratchSpace scratch(own);
      job(team, queue[k], scratch);
      team.team_barrier();
    }
  }
};

/// Calls `job(team, item, scratch)` for each matrix, with `Job::scratch_bytes(n)` and in teams of
/// `Job::shape(n)`. What is too large for a team's scratch lies in the workspace.
template <class Exec, class Job>
void for_each_matrix(const char* label, const Exec& exec, const Sizes<Exec>& sizes, const Job& job,
                     Workspace<Exec>& workspace) {
  for_each_size_class(sizes, [&](const Queue& queue) {
    constexpr std::size_t most_bytes = std::size_t{1} << 30;
    const std::size_t bytes = Job::scratch_bytes(queue.largest);
    TeamShape shape = Job::shape(queue.largest);
    shape.teams = teams_to_fill(exec, shape.threads * shape.vector_lanes, queue.count);
    WorkspaceScope<Exec> scope(exec, workspace);
    std::byte* memory = nullptr;
    if (bytes <= scratch_limit<Exec>()) {
      shape.scratch_bytes = bytes;
      // A GPU fits fewer such teams at once, and evens out their work by itself.
      if (is_gpu<Exec>)
        shape.teams = static_cast<int>(std::min<std::int64_t>(queue.count, 1 << 20));
    } else {
      shape.teams = static_cast<int>(std::clamp<std::size_t>(most_bytes / bytes, 1, shape.teams));
      memory = scope.template take<std::byte>(shape.teams * bytes).data();
    }
    launch_teams(label, exec, shape, EachMatrix<Job>{job, queue, memory, bytes});
  });
}

}  // namespace isokern::linalg::detail
