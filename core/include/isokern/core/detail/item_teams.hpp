#pragma once

// The kernel in which a team takes one item at a time, and has a buffer for it.

#include <cstdint>
#include <isokern/core/detail/team.hpp>

namespace isokern::detail {

/// Calls `job(team, item, buffer)` for each of `items`, with a buffer of `buffer_size` numbers.
template <class Real, class Index, class Job>
struct TeamForEachItem {
  Job job;
  Index items;
  int buffer_size;
  Real* buffers = nullptr;  ///< One for each team; null if they are in scratch.
  /// Zeroed, for teams that take the next item when idle; null if each item has a team of its own.
  std::int64_t* counter = nullptr;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    Real* const buffer = buffers != nullptr
                             ? buffers + std::int64_t{team.league_rank()} * buffer_size
                             : team_scratch(team).template take<Real>(buffer_size).data();
    for (std::int64_t item = team.league_rank(); item < items;) {
      job(team, static_cast<Index>(item), buffer);
      if (counter == nullptr) return;
      team.team_barrier();
      item = team.league_size() + next_task(team, counter);
    }
  }
};

}  // namespace isokern::detail
