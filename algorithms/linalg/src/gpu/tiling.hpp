#pragma once

// What the kernels for large matrices share. They eliminate a panel of columns at a time, and apply
// its steps as products of square tiles, each of which a warp holds.

#include <isokern/core/detail/tensor_cores.hpp>
#include <isokern/core/detail/term_stream.hpp>
#include <isokern/core/detail/tile_substitution.hpp>

#include "../problems.hpp"
#include "matrix_threads.hpp"

namespace isokern::linalg::detail {

/// So many teams of four warps fit on a multiprocessor, with a tile in the registers of each warp.
template <class Real>
inline constexpr int resident_teams = sizeof(Real) == 4 ? 4 : 3;

/// A warp's scratch, first for a product and then for a triangular system.
template <class Real, int Lanes, int Side>
union TileScratch {
  TermStreamScratch<Real, Lanes, Side> terms;
  TileSubstitution<Real, Lanes, Side> triangle;
};

/// Calls `kernel(team, task)` in a warp, which has a TileScratch, for each of `tasks`.
template <class Real, int Lanes, int Side, int Resident = resident_teams<Real>, class Exec,
          class Kernel>
void launch_tiles(const char* label, const Exec& exec, std::int64_t tasks, const Kernel& kernel) {
  launch_warp_tasks<Lanes, TeamBounds<128, Resident>>(
      label, exec, tasks, sizeof(TileScratch<Real, Lanes, Side>), kernel);
}

/// The tiles of a team that updates a square of them, across and down. A host's team has one warp.
template <int Lanes>
inline constexpr int square_tiles = Lanes == 32 ? 2 : 1;

template <class Real, int Lanes, int Side>
using SquareScratch = TermStreamScratch<Real, Lanes, Side, square_tiles<Lanes>>;

/// Calls `kernel(team)` in a team, which has a SquareScratch, for each of `squares`.
template <class Real, int Lanes, int Side, class Exec, class Kernel>
void launch_squares(const char* label, const Exec& exec, std::int64_t squares,
                    const Kernel& kernel) {
  launch_warp_teams<Lanes, TeamBounds<128, resident_teams<Real>>>(
      label, exec,
      {static_cast<int>(squares), square_tiles<Lanes> * square_tiles<Lanes>,
       sizeof(SquareScratch<Real, Lanes, Side>)},
      kernel);
}

/// A working copy's lines have a multiple of so many entries, and so start on a cache line.
inline constexpr int line_alignment = 16;

/// One side of a product: the columns of `matrix`, from row `top` to row `last`.
template <class Real>
ISOKERN_INLINE TermLines<Real> columns_of(const Matrix<Real>& matrix, int top, int last) {
  return {matrix.data + top, matrix.column_step, last - top};
}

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
