#pragma once

// The plain schedule: a team takes one item at a time.

#include <algorithm>
#include <bit>
#include <isokern/core/detail/item_teams.hpp>
#include <isokern/core/workspace.hpp>

namespace isokern::gp::detail {

namespace core = isokern::detail;

inline constexpr int most_threads = 256;
inline constexpr int most_scratch_rows = 2048;

/// The length of buffers in global memory, no two of which share a cache line.
inline int padded_buffer(int rows) { return core::ceil_div(rows + 1, 16) * 16; }

/// Calls `job(team, item, buffer)` for each of `items`, with a buffer of a number for each of
/// `rows`.
template <class Exec, class Job>
void for_each_item(const char* label, int items, int rows, const Job& job,
                   core::WorkspaceScope<Exec>& scope) {
  if (items == 0) return;
  const auto threads =
      static_cast<int>(std::bit_floor<unsigned>(std::clamp(rows / 4, 32, most_threads)));
  core::TeamShape shape{items, threads};
  core::TeamForEachItem<double, int, Job> kernel{job, items, rows};
  if (core::is_gpu<Exec> && rows <= most_scratch_rows) {
    shape.scratch_bytes = core::scratch_size<double>(rows);
  } else {
    shape.teams = core::teams_to_fill(scope.exec(), threads, items);
    kernel.buffer_size = padded_buffer(rows);
    kernel.buffers =
        scope.template take<double>(std::int64_t{shape.teams} * kernel.buffer_size).data();
    kernel.counter = scope.template take_zeroed<std::int64_t>(1).data();
  }
  core::launch_teams(label, scope.exec(), shape, kernel);
}

}  // namespace isokern::gp::detail
