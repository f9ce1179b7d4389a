#pragma once

// Passes over all entries of large matrices, with a team to each strip of rows.

#include "matrix_threads.hpp"

namespace isokern::linalg::detail {

inline constexpr int strip_height = 8;

/// Calls `write(i, j, read(i, j))` for a strip of rows from `top` on, with several reads in flight.
/// A warp takes a patch of rows and columns, which uses whole sectors of memory in either layout.
template <class Team, class Read, class Write>
ISOKERN_INLINE void copy_strip(const Team& team, int n, int top, const Read& read,
                               const Write& write) {
  constexpr int width = max(Team::lanes / strip_height, 1);
  constexpr int at_once = 8;
  const int own_left = team.warp() * width * at_once + team.lane() % width;
  for (int i = top + team.lane() / width; i < min(top + strip_height, n);
       i += Team::lanes / width) {
    ISOKERN_NO_UNROLL
    for (int left = own_left; left < n; left += team.warps() * width * at_once) {
      decltype(read(0, 0)) values[at_once];
      ISOKERN_UNROLL
      for (int s = 0; s < at_once; ++s) values[s] = read(i, min(left + s * width, n - 1));
      ISOKERN_UNROLL
      for (int s = 0; s < at_once; ++s) {
        if (left + s * width < n) write(i, left + s * width, values[s]);
      }
    }
  }
}

/// A launch with a team for each strip of each matrix, and a way to find them in it.
struct Strips {
  int of_each;

  ISOKERN_INLINE explicit Strips(const Queue& queue)
      : of_each(ceil_div(queue.largest, strip_height)) {}

  [[nodiscard]] WarpShape shape(const Queue& queue) const {
    return {static_cast<int>(queue.count) * of_each, queue.largest > 256 ? 4 : 2};
  }
  [[nodiscard]] ISOKERN_INLINE int position(int team) const { return team / of_each; }
  [[nodiscard]] ISOKERN_INLINE int top(int team) const { return team % of_each * strip_height; }
};

}  // namespace isokern::linalg::detail
