#pragma once

// The launch that gives each item of a call a team, with a buffer.

#include <algorithm>
#include <bit>
#include <isokern/core/detail/item_teams.hpp>
#include <isokern/core/workspace.hpp>
#include <isokern/linalg/detail/operand.hpp>

namespace isokern::linalg::detail {

/// Calls `job(team, k, buffer)` for each of `items` on matrices of up to `largest` rows. Their
/// costs differ, so unless a GPU deals them out itself, an idle team takes the next.
template <class Real, class Exec, class Job>
void for_each_item(const char* label, std::int64_t items, int largest, const Job& job,
                   WorkspaceScope<Exec>& scope) {
  using Bounds = TeamBounds<256, 3>;
  constexpr std::int64_t most_teams = 1 << 20;
  if (items == 0) return;
  const auto threads =
      static_cast<int>(std::bit_floor<unsigned>(std::clamp(largest / 4, 32, Bounds::threads)));
  TeamShape shape{static_cast<int>(items), threads};
  isokern::detail::TeamForEachItem<Real, std::int64_t, Job> kernel{job, items,
                                                                   Job::buffer_rows * largest};
  const std::size_t bytes = scratch_size<Real>(kernel.buffer_size);
  const bool overflows = bytes > scratch_limit<Exec>();
  shape.scratch_bytes = overflows ? 0 : bytes;
  if (!is_gpu<Exec> || overflows || items > most_teams) {
    shape.teams = teams_to_fill(scope.exec(), threads, items);
    kernel.counter = scope.template take_zeroed<std::int64_t>(1).data();
  }
  if (overflows) {
    kernel.buffers =
        scope.template take<Real>(std::int64_t{shape.teams} * kernel.buffer_size).data();
  }
  launch_teams<Bounds>(label, scope.exec(), shape, kernel);
}

}  // namespace isokern::linalg::detail
