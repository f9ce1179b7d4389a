#pragma once

// For a few large matrices, whose rows alone cannot keep a GPU busy. After each panel, all the
// entries beyond it take its steps at once, a tile to a team. So no later panel has any to gather.

#include <isokern/core/detail/team.hpp>

#include "../problems.hpp"

namespace isokern::linalg::detail {

/// The working copies of W, each with its riding rows and r.
template <class Real>
struct LdlCopies {
  Real* values;
  int rows;
  int columns;

  ISOKERN_INLINE Matrix<Real> operator[](std::int64_t position) const {
    return {as_base(values + position * rows * columns), 1, rows};
  }
};

template <class Real, int Panel>
struct LdlTrailingUpdate {
  static constexpr int side = 16;  ///< A tile has a square of so many workers,
  static constexpr int each = 4;   ///< and each holds a square of so many entries.
  static constexpr int tile = side * each;
  static constexpr std::size_t scratch_bytes = 2 * scratch_size<Real>(tile * Panel);

  Queue queue;
  Ldl<Real> problem;
  LdlCopies<Real> finished;
  LdlCopies<Real> trailing;
  int first;  ///< The panel's first column.
  int tiles_across;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    using namespace team_loops;
    const int position = team.league_rank() / (tiles_across * tiles_across);
    const Item item = queue[position];
    const int n = item.size;
    const int top = first + Panel + team.league_rank() % tiles_across * tile;
    const int left = first + Panel + team.league_rank() / tiles_across % tiles_across * tile;
    if (top < left || top >= n + riding_rows || left >= n) return;

    ScratchSpace scratch = team_scratch(team);
    Real* const entries = scratch.take<Real>(tile * Panel).data();
    Real* const multipliers = scratch.take<Real>(tile * Panel).data();
    const Matrix<Real> w = finished[position];
    parallel_for(TeamThreadRange(team, side * side), [&](int worker) {
      constexpr int cells_each = ceil_div(tile * Panel, side * side);
      ISOKERN_UNROLL
      for (int s = 0; s < cells_each; ++s) {
        const int cell = worker + s * side * side;
        const int k = first + cell / tile;
        entries[cell] = w(min(top + cell % tile, n + riding_rows - 1), k);
        multipliers[cell] = multiplier_of(w(min(left + cell % tile, n - 1), k), w(n + row_of_r, k));
      }
    });
    team.team_barrier();
    parallel_for(TeamThreadRange(team, side * side), [&](int worker) {
      update(item, trailing[position], top + worker % side, left + worker / side,
             entries + worker % side, multipliers + worker / side);
    });
  }

  /// The entries (top + u side, left + v side).
  ISOKERN_INLINE void update(const Item& item, const Matrix<Real>& w, int top, int left,
                             const Real* entries, const Real* multipliers) const {
    const int n = item.size;
    Real sums[each][each] = {};
    const auto for_each_entry = [&](const auto& visit) {
      ISOKERN_UNROLL
      for (int v = 0; v < each; ++v) {
        ISOKERN_UNROLL
        for (int u = 0; u < each; ++u) {
          const int i = top + u * side;
          const int j = left + v * side;
          if (j <= i && i < n + riding_rows && j < n) visit(i, j, sums[u][v]);
        }
      }
    };
    if (first > 0) {
      for_each_entry([&](int i, int j, Real& sum) { sum = w(i, j); });
    } else {
      for_each_entry([&](int i, int j, Real& sum) {
        if (i <= n + row_of_d) sum = problem.input(item, problem.b[item], i, j);
      });
    }
    ISOKERN_UNROLL_BY_4
    for (int k = 0; k < Panel; ++k) {
      ISOKERN_UNROLL
      for (int v = 0; v < each; ++v) {
        ISOKERN_UNROLL
        for (int u = 0; u < each; ++u) {
          sums[u][v] = eliminated(sums[u][v], multipliers[k * tile + v * side],
                                  entries[k * tile + u * side]);
        }
      }
    }
    for_each_entry([&](int i, int j, Real& sum) { w(i, j) = sum; });
  }
};

template <int Panel, class Exec, class Real>
void update_trailing(const Exec& exec, const Queue& queue, const Ldl<Real>& problem,
                     const LdlCopies<Real>& finished, const LdlCopies<Real>& trailing, int first) {
  using Kernel = LdlTrailingUpdate<Real, Panel>;
  static_assert(Kernel::tile * Panel % (Kernel::side * Kernel::side) == 0);
  if (first + Panel >= queue.largest) return;
  const int across = ceil_div(queue.largest + riding_rows - first - Panel, Kernel::tile);
  launch_teams("isokern::linalg::ldl::update", exec,
               {static_cast<int>(queue.count) * across * across, Kernel::side * Kernel::side,
                Kernel::scratch_bytes},
               Kernel{queue, problem, finished, trailing, first, across});
}

}  // namespace isokern::linalg::detail
