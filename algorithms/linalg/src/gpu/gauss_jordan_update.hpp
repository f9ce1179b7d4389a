#pragma once

// Applying many steps of Gauss-Jordan elimination to some columns at once, a tile to a warp.

#include "gauss_jordan_copies.hpp"

namespace isokern::linalg::detail {

/// The columns from `left` up to `right` take the block's steps before `end`.
///
/// An inverse's column k becomes the identity's column p(k) at step k, and then takes steps like
/// the rest. So the block's own columns start afresh, with the first step of their panel.
struct ColumnUpdate {
  int left;
  int right;
  int block_start;
  int end;
  bool use_tensor_cores;

  [[nodiscard]] ISOKERN_INLINE bool starts_afresh(int column) const {
    return block_start <= column && column < end;
  }
  /// Counted from the block's start, for a tile whose columns start at `column`.
  [[nodiscard]] ISOKERN_INLINE int first_step(int column) const {
    return starts_afresh(column) ? column - block_start : 0;
  }
};

/// Finds each pivot's row as its own step saw it. A warp takes a strip of columns, and solves the
/// triangular system of the pivots' multipliers a tile at a time, transposed.
template <class Real, int Lanes, int Side>
struct GaussJordanPivotRows {
  GaussJordanCopies<Real, Side> copies;
  ColumnUpdate update;

  [[nodiscard]] ISOKERN_INLINE int tasks_each() const {
    return ceil_div(update.right - update.left, Side);
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, int task) const {
    const int position = task / tasks_each();
    const int left = update.left + task % tasks_each() * Side;
    const auto copy = copies[position];
    const int n = copy.item.size;
    if (left >= n || copies.skips(position)) return;
    const int steps = min(update.end, n) - update.block_start;
    const int* const order = copy.order + update.block_start;
    const int first = update.first_step(left);
    auto& scratch = warp_scratch<TileScratch<Real, Lanes, Side>>(team);
    const TermLines<Real> found = columns_of(copy.pivot_rows, left, n - 1);
    ISOKERN_NO_UNROLL
    for (int top = first; top < steps; top += Side) {
      WarpTile<Real, Lanes, Side> tile(team.lane());
      const TermStream terms(team, scratch.terms, first, top, found,
                             columns_of(copy.of_pivots, top, steps - 1));
      if (update.starts_afresh(left)) {
        tile.for_each([&](int j, int s, Real& entry) { entry = first + j == top + s ? 1 : 0; });
      } else {
        const TermLines<Real> rows_of_a = columns_of(copy.a.transposed(), left, n - 1);
        tile.for_each_pair([&](int j, int s, Neighbours<Real>& pair) {
          pair = rows_of_a.load(order[min(top + s, steps - 1)], j);
        });
      }
      terms.add_to(tile, update.use_tensor_cores);
      const Matrix<Real> triangle{&copy.of_pivots(top, top), 1, copies.block};
      scratch.triangle.load_coefficients(team, [&](int k, int s) { return &triangle(s, k); });
      scratch.triangle.substitute(team, tile, update.use_tensor_cores, min(Side, steps - top),
                                  [&](int j, int k, Real entry, Real /*diagonal*/) {
                                    if (left + j < copies.rows)
                                      copy.pivot_rows(left + j, top + k) = entry;
                                    return entry;
                                  });
      team.warp_barrier();
    }
  }
};

/// Brings the next panel's columns up to date, into `Copy::panel`.
template <class Real, int Lanes, int Side>
struct GaussJordanPanelUpdate {
  GaussJordanCopies<Real, Side> copies;
  ColumnUpdate update;

  [[nodiscard]] ISOKERN_INLINE int tasks_each() const {
    return ceil_div(copies.queue.largest, Side);
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, int task) const {
    const int position = task / tasks_each();
    const int top = task % tasks_each() * Side;
    const auto copy = copies[position];
    const int n = copy.item.size;
    if (max(top, update.left) >= n || copies.skips(position)) return;
    WarpTile<Real, Lanes, Side> tile(team.lane());
    const TermStream terms(team, warp_scratch<TileScratch<Real, Lanes, Side>>(team).terms, 0,
                           update.end - update.block_start, columns_of(copy.m, top, n - 1),
                           columns_of(copy.pivot_rows, update.left, n - 1));
    tile.fill_by_rows([&](int i) {
      const Real* const from = as_base(&copy.a(min(top + i, n - 1), update.left));
      return [from, columns = n - update.left](int j) { return j < columns ? from[j] : Real{0}; };
    });
    terms.add_to(tile, update.use_tensor_cores);
    tile.for_each_pair([&](int i, int j, const Neighbours<Real>& pair) {
      if (top + i < n) pair.store(&copy.panel(top + i, j));
    });
  }
};

/// Applies a finished block's steps in place, a square to a team. The tiles are transposed, as rows
/// have no gaps.
template <class Real, int Lanes, int Side>
struct GaussJordanBlockUpdate {
  static constexpr int square = square_tiles<Lanes> * Side;

  GaussJordanCopies<Real, Side> copies;
  ColumnUpdate update;

  [[nodiscard]] ISOKERN_INLINE int squares_across() const {
    return ceil_div(update.right - update.left, square);
  }
  [[nodiscard]] ISOKERN_INLINE int squares_each() const {
    return squares_across() * ceil_div(copies.queue.largest, square);
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const int position = team.index() / squares_each();
    if (copies.skips(position)) return;
    int left = update.left + square * (team.index() % squares_across());
    int top = square * (team.index() % squares_each() / squares_across());
    const auto copy = copies[position];
    const int n = copy.item.size;
    if (max(max(top, left), update.block_start) >= n) return;
    const int steps = min(update.end, n) - update.block_start;
    const TermStream terms(team, *team.template scratch<SquareScratch<Real, Lanes, Side>>(),
                           min(update.first_step(left), update.first_step(left + square - Side)),
                           steps, columns_of(copy.pivot_rows, left, n - 1),
                           columns_of(copy.m, top, n - 1));
    left += terms.first_row();
    top += terms.first_column();
    const bool is_wanted = max(top, left) < n;
    WarpTile<Real, Lanes, Side> tile(team.lane());
    if (!is_wanted || update.starts_afresh(left)) {
      tile.for_each([&](int j, int i, Real& entry) {
        entry = copy.used[min(top + i, n - 1)] == left + j + 1 ? 1 : 0;
      });
    } else {
      const TermLines<Real> rows_of_a = columns_of(copy.a.transposed(), left, n - 1);
      tile.for_each_pair([&](int j, int i, Neighbours<Real>& pair) {
        pair = rows_of_a.load(min(top + i, n - 1), j);
      });
    }
    terms.add_to(tile, update.use_tensor_cores, is_wanted ? update.first_step(left) : steps);
    tile.for_each_pair([&](int j, int i, const Neighbours<Real>& pair) {
      if (top + i < n && left + j < n) pair.store(&copy.a(top + i, left + j));
    });
  }
};

}  // namespace isokern::linalg::detail
