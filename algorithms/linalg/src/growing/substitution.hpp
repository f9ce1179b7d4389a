#pragma once

// Rows of W from a stored factor: the O(n^2) step behind a new row, and behind the rows of a and d.
// Each entry takes the steps of plain_ldl.hpp in the same order, and so gets the same bits.

#include <isokern/core/detail/team_loops.hpp>
#include <isokern/linalg/detail/step.hpp>

#include "storage.hpp"

namespace isokern::linalg::detail {

/// The steps that are taken between two barriers.
inline constexpr int steps_a_panel = 8;

/// One thread's copy of the entries of `Rows` rows in the columns from `first`.
template <class Real, int Rows>
struct RowPanel {
  int first;
  int width;
  Real entries[steps_a_panel][Rows] = {};

  /// Reads entries that have taken all steps before `first`, and gives them the rest.
  ISOKERN_INLINE void finish(const StoredFactor<Real>& factor, const Real* rows) {
    ISOKERN_UNROLL
    for (int j = 0; j < steps_a_panel; ++j) {
      if (j >= width) break;
      ISOKERN_UNROLL
      for (int row = 0; row < Rows; ++row) entries[j][row] = rows[(first + j) * Rows + row];
      ISOKERN_UNROLL
      for (int k = 0; k < steps_a_panel; ++k) {
        if (k < j) take_step(factor, k, first + j, entries[j]);
      }
    }
  }

  /// Gives the steps of a full panel to the entries of a later column j.
  ISOKERN_INLINE void eliminate_from(const StoredFactor<Real>& factor, int j, Real* rows) const {
    Real column[Rows];
    ISOKERN_UNROLL
    for (int row = 0; row < Rows; ++row) column[row] = rows[j * Rows + row];
    ISOKERN_UNROLL
    for (int k = 0; k < steps_a_panel; ++k) take_step(factor, k, j, column);
    ISOKERN_UNROLL
    for (int row = 0; row < Rows; ++row) rows[j * Rows + row] = column[row];
  }

  ISOKERN_INLINE void store(Real* rows) const {
    ISOKERN_UNROLL
    for (int j = 0; j < steps_a_panel; ++j) {
      if (j >= width) break;
      ISOKERN_UNROLL
      for (int row = 0; row < Rows; ++row) rows[(first + j) * Rows + row] = entries[j][row];
    }
  }

  ISOKERN_INLINE void take_step(const StoredFactor<Real>& factor, int k, int j,
                                Real (&column)[Rows]) const {
    const Real multiplier = factor.multipliers(first + k)[j];
    ISOKERN_UNROLL
    for (int row = 0; row < Rows; ++row)
      column[row] = eliminated(column[row], multiplier, entries[k][row]);
  }
};

/// Turns the first `n` entries of `Rows` rows into those of W. Entry j of each is at
/// `rows[j * Rows + row]`, in memory that the team shares. It starts and ends with a barrier.
///
/// Every thread finishes each panel for itself, which costs less than passing it around, and then
/// eliminates the panel from its share of the later columns.
template <int Rows, class Team, class Real>
ISOKERN_INLINE void substitute_rows(const Team& team, const StoredFactor<Real>& factor, int n,
                                    Real* rows) {
  using namespace team_loops;
  const auto take_panel = [&](int first, int width) {
    RowPanel<Real, Rows> panel{first, width};
    panel.finish(factor, rows);
    parallel_for(TeamThreadRange(team, first + width, n),
                 [&](int j) { panel.eliminate_from(factor, j, rows); });
    team.team_barrier();
    if (team.team_rank() == 0) panel.store(rows);
  };
  team.team_barrier();
  int first = 0;
  for (; first + steps_a_panel <= n; first += steps_a_panel) take_panel(first, steps_a_panel);
  if (first < n) take_panel(first, n - first);
  team.team_barrier();
}

}  // namespace isokern::linalg::detail
