#pragma once

// L D L' of large matrices, a block of columns at a time. Three launches finish its diagonal part,
// finish the rows below that, and apply its steps to all the columns beyond it.

#include <isokern/core/workspace.hpp>

#include "ldl_diagonal_block.hpp"
#include "ldl_results.hpp"
#include "symmetry_check.hpp"

namespace isokern::linalg::detail {

/// A warp takes some rows below the block's diagonal part, and finishes a tile of them at a time.
template <class Real, int Lanes, int Side, class Copies>
struct LdlRowsBelow {
  Copies copies;

  [[nodiscard]] ISOKERN_INLINE int tasks_each() const {
    return ceil_div(copies.queue.largest + riding_rows - copies.start - Copies::block, Side);
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, int task) const {
    const auto copy = copies[task / tasks_each()];
    const int start = copies.start;
    const int top = start + Copies::block + task % tasks_each() * Side;
    const int last = copy.item.size + riding_rows - 1;
    if (top > last || start >= Copies::last_start(copy.item.size)) return;
    auto& scratch = warp_scratch<TileScratch<Real, Lanes, Side>>(team);
    const Matrix<Real> block{&copy.w(0, start), 1, copy.w.column_step};
    ISOKERN_NO_UNROLL
    for (int left = 0; left < Copies::block; left += Side) {
      const TermStream steps(team, scratch.terms, 0, left, columns_of(block, top, last),
                             columns_of(copy.multipliers, left, Copies::block - 1));
      WarpTile<Real, Lanes, Side> tile(team.lane());
      copies.load(copy, top, start + left, tile);
      steps.add_to(tile, copies.use_tensor_cores);
      scratch.triangle.load_coefficients(
          team, [&](int k, int j) { return &copy.multipliers(left + j, left + k); });
      scratch.triangle.substitute(team, tile, copies.use_tensor_cores, Side,
                                  [&](int i, int k, Real entry, Real size_of_probe) {
                                    if (top + i == copy.item.size + row_of_probe)
                                      entry = probe_entry(entry, size_of_probe);
                                    if (top + i <= last) block(top + i, left + k) = entry;
                                    return entry;
                                  });
    }
  }
};

/// Applies the steps of the block to the tiles beyond it. A team takes a square of them.
template <class Real, int Lanes, int Side, class Copies>
struct LdlTrailingUpdate {
  static constexpr int square = square_tiles<Lanes> * Side;

  /// Makes a multiplier of an entry of W.
  struct ToMultiplier {
    int offset;
    ISOKERN_INLINE Real operator()(Real entry, Real r) const { return multiplier_of(entry, r); }
  };

  Copies copies;

  [[nodiscard]] ISOKERN_INLINE int squares_across() const {
    return ceil_div(copies.queue.largest + riding_rows - copies.start - Copies::block, square);
  }
  /// Each column of squares in the triangle's left half is paired with a short one from the right.
  [[nodiscard]] ISOKERN_INLINE int squares_each() const {
    return (squares_across() + 1) * ceil_div(squares_across(), 2);
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const int across = squares_across();
    const int position = team.index() / squares_each();
    const int row = team.index() % (across + 1);
    const int column = team.index() % squares_each() / (across + 1);
    const bool is_folded = row <= column;
    if (is_folded && 2 * column + 1 == across) return;
    const int end = copies.start + Copies::block;
    int top = end + square * (is_folded ? across - 1 - row : row - 1);
    int left = end + square * (is_folded ? across - 1 - column : column);
    const auto copy = copies[position];
    const Matrix<Real> w = copy.w;
    const int n = copy.item.size;
    const int last = n + riding_rows - 1;
    if (top > last || left >= n || end > Copies::last_start(n)) return;
    const TermStream steps(team, *team.template scratch<SquareScratch<Real, Lanes, Side>>(),
                           copies.start, end, columns_of(w, top, last), columns_of(w, left, last),
                           ToMultiplier{n + row_of_r - left});
    top += steps.first_row();
    left += steps.first_column();
    const bool is_wanted = top >= left && top <= last && left < n;
    WarpTile<Real, Lanes, Side> tile(team.lane());
    if (is_wanted) {
      copies.load(copy, top, left, tile);
    } else {
      tile.for_each([](int /*i*/, int /*j*/, Real& entry) { entry = 0; });
    }
    steps.add_to(tile, copies.use_tensor_cores, is_wanted ? 0 : end);
    if (!is_wanted) return;
    tile.for_each_pair([&](int i, int j, const Neighbours<Real>& pair) {
      const int rows = left + j < n ? n + riding_rows - top - i : 0;
      if (rows > 1) pair.store(&w(top + i, left + j));
      if (rows == 1) w(top + i, left + j) = pair.entry[0];  // The next row holds r.
    });
  }
};

/// Blocks have `Block` columns, a multiple of `Side`.
template <int Lanes, int Side, int Block>
struct LdlInPanels {
  template <class Real>
  using CopiesOf = LdlCopies<Real, Block, Block + least_tile_side<Lanes>>;

  template <class Real>
  static std::int64_t bytes_each(int n) {
    return CopiesOf<Real>::values_each(n) * std::int64_t{sizeof(Real)};
  }

  template <class Exec, class Real>
  static void run(const Exec& exec, const Queue& queue, const Ldl<Real>& problem,
                  bool use_tensor_cores, Workspace<Exec>& workspace) {
    using Copies = CopiesOf<Real>;
    using Diagonal = LdlDiagonalBlock<Real, Lanes, Copies>;
    using Conclusion = LdlConclusion<Real, Copies>;
    const int count = static_cast<int>(queue.count);
    WorkspaceScope<Exec> scope(exec, workspace);
    Copies copies{queue, problem,
                  scope.template take<Real>(count * Copies::values_each(queue.largest)).data(),
                  use_tensor_cores};
    for (;; copies.start += Block) {
      launch_warp_teams<Lanes, TeamBounds<32 * Diagonal::warps, sizeof(Real) == 4 ? 3 : 2>>(
          "isokern::linalg::ldl::diagonal_block", exec,
          {count, Diagonal::warps, sizeof(typename Diagonal::Scratch)}, Diagonal{copies});
      if (copies.start == Copies::last_start(queue.largest)) break;
      const LdlRowsBelow<Real, Lanes, Side, Copies> below{copies};
      launch_tiles<Real, Lanes, Side, 4>("isokern::linalg::ldl::rows_below", exec,
                                         queue.count * below.tasks_each(), below);
      const LdlTrailingUpdate<Real, Lanes, Side, Copies> update{copies};
      launch_squares<Real, Lanes, Side, 4>("isokern::linalg::ldl::update", exec,
                                           queue.count * update.squares_each(), update);
    }
    const Asymmetry* asymmetries =
        problem.checks_symmetry ? find_asymmetries<Lanes>(exec, queue, problem.b, problem.c, scope)
                                : nullptr;
    launch_warp_teams<Lanes>("isokern::linalg::ldl::conclude", exec,
                             {count, 1, Lanes * sizeof(typename Conclusion::Term)},
                             Conclusion{copies, asymmetries});
    if (problem.factors.data == nullptr) return;
    launch_warp_teams<Lanes>("isokern::linalg::ldl::store", exec, Strips(queue).shape(queue),
                             LdlFactorStore<Real, Copies>{copies});
  }
};

}  // namespace isokern::linalg::detail
