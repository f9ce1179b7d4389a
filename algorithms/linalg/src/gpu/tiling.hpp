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
/// A kernel that needs few other registers may ask for four in any precision.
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
template <class Real, int Lanes, int Side, int Resident = resident_teams<Real>, class Exec,
          class Kernel>
void launch_squares(const char* label, const Exec& exec, std::int64_t squares,
                    const Kernel& kernel) {
  launch_warp_teams<Lanes, TeamBounds<128, Resident>>(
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

}  // namespace isokern::linalg::detail
