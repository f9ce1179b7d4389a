#pragma once

// Gauss-Jordan elimination of a large matrix. For each panel of columns, one team finds the pivots
// and multipliers; then a team for each strip of columns applies all of the panel's steps at once.
// General matrices get a second round of those launches, for the few that must start again.

#include <isokern/core/workspace.hpp>

#include "gauss_jordan_copies.hpp"
#include "gauss_jordan_verdicts.hpp"
#include "matrix_threads.hpp"
#include "symmetry_check.hpp"

namespace isokern::linalg::detail {

/// Finds a panel's pivots and multipliers. Each column gathers the steps before it within its block
/// of columns, and each finished block is applied to those after it.
template <class Real, int Panel>
struct GaussJordanPanel {
  struct Scratch {
    Real pivot_rows[Panel][Panel];
    std::uint64_t keys[Panel];
  };

  static constexpr int block = Panel < 16 ? Panel / 2 : 8;

  GaussJordanCopies<Real, Panel> copies;
  int first;

  /// Applies the steps from `begin` to row i of the panel's later columns.
  template <class Copy>
  ISOKERN_INLINE void apply_block(const Copy& copy, const Scratch& scratch, int i, int begin,
                                  int depth) const {
    Real m[block];
    ISOKERN_UNROLL
    for (int s = 0; s < block; ++s) m[s] = copy.m(i, begin + s);
    ISOKERN_NO_UNROLL
    for (int left = begin + block; left < depth; left += block) {
      Real values[block];
      ISOKERN_UNROLL
      for (int j = 0; j < block; ++j) values[j] = copy.a(i, first + min(left + j, depth - 1));
      ISOKERN_UNROLL
      for (int j = 0; j < block; ++j) {
        if (left + j >= depth) break;
        ISOKERN_UNROLL
        for (int s = 0; s < block; ++s) {
          values[j] = eliminated(values[j], m[s], scratch.pivot_rows[begin + s][left + j]);
        }
        copy.a(i, first + left + j) = values[j];
      }
    }
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    if (copies.skips(team.index())) return;
    const MatrixThreads<Team, 0> group(team);
    auto& scratch = group.template scratch<Scratch>();
    const GaussJordan<Real>& problem = copies.problem;
    const auto copy = copies[team.index()];
    const int n = copy.item.size;
    const int depth = min(Panel, n - first);
    const auto updated = [&](int i, int j, int steps) {
      const int begin = steps / block * block;
      Real value = copy.a(i, first + j);
      Real m[block - 1];
      ISOKERN_UNROLL
      for (int s = 0; s < block - 1; ++s) m[s] = begin + s < steps ? copy.m(i, begin + s) : Real{0};
      ISOKERN_UNROLL
      for (int s = 0; s < block - 1; ++s) {
        if (begin + s < steps) value = eliminated(value, m[s], scratch.pivot_rows[begin + s][j]);
      }
      return value;
    };
    for (int k = team.rank(); k < Panel; k += team.size()) scratch.keys[k] = 0;
    team.barrier();

    for (int k = 0; k < depth; ++k) {
      const int step = first + k;
      std::uint64_t key = 0;
      for (int i = team.rank(); i < n; i += team.size()) {
        const bool candidate = problem.symmetric ? i == step : copy.used[i] == 0;
        const Real value = copy.a(i, step) = updated(i, k, k);
        if (candidate) key = max(key, PivotKey::of(value, i));
      }
      const int p = PivotKey::row(group.largest(key, scratch.keys[k]));
      const Real pivot = copy.a(p, step);
      for (int j = k + 1 + team.rank(); j < depth; j += team.size()) {
        scratch.pivot_rows[k][j] = updated(p, j, k);
      }
      const Real r = 1 / pivot;
      for (int i = team.rank(); i < n; i += team.size()) {
        const bool is_used = i == p || (problem.factor_only && copy.used[i] != 0);
        const auto [entry, m] =
            step_in_pivot_column<Real>(problem.factor_only, i == p, is_used, copy.a(i, step), r);
        copy.m(i, k) = m;
        if (problem.factor_only && !is_used) copy.a(i, step) = entry;
        if (i != p) continue;
        copy.used[p] = step + 1;
        copy.order[step] = p;
        copy.r[step] = r;
        copy.pivots[step] = pivot;
      }
      team.barrier();
      if ((k + 1) % block != 0 || k + 1 >= depth) continue;
      for (int i = team.rank(); i < n; i += team.size())
        apply_block(copy, scratch, i, k + 1 - block, depth);
    }

    // The inverse's columns start as those of the identity, and are then updated like the rest.
    for (int k = 0; k < depth && !problem.factor_only; ++k) {
      const int p = PivotKey::row(scratch.keys[k]);
      for (int i = team.rank(); i < n; i += team.size()) copy.a(i, first + k) = i == p ? 1 : 0;
    }
  }
};

/// A few matrices have too few strips to fill a GPU. Their rows are shared out too, once a launch
/// of its own has saved the pivot rows.
enum class UpdatePart { whole, pivot_rows, some_rows };

/// Applies a panel's steps to a strip of columns.
template <class Real, int Panel, int Strip, UpdatePart Part = UpdatePart::whole>
struct GaussJordanUpdate {
  using Copy = typename GaussJordanCopies<Real, Panel>::Copy;
  static constexpr int tile_columns = Panel < 8 ? Panel : 8;
  static_assert(Panel % tile_columns == 0 && Strip % tile_columns == 0);

  struct Scratch {
    Line<Real, tile_columns> pivot_rows[Panel][Strip / tile_columns];
    Line<Real, Panel> pivot_multipliers[Panel];  ///< [s][k] is that of pivot row k at step s.

    ISOKERN_INLINE Real& pivot_row(int k, unsigned j) {
      return pivot_rows[k][j / tile_columns][j % tile_columns];
    }
  };

  GaussJordanCopies<Real, Panel> copies;
  int first;
  Real* saved_rows = nullptr;  ///< Panel x Strip for each strip.
  int teams_per_strip = 1;

  /// Leaves in scratch the strip of each pivot row as its own step saw it, and zeros past `depth`.
  template <class Team>
  ISOKERN_INLINE void find_pivot_rows(const Team& team, Scratch& scratch, const Copy& copy,
                                      int begin, int depth) const {
    for (int k = team.lane(); k < Panel; k += Team::lanes) {
      const int p = k < depth ? copy.order[first + k] : 0;
      for (int s = team.warp(); s < depth; s += team.warps()) {
        scratch.pivot_multipliers[s][(k - s + Panel) % Panel] = k > s ? copy.m(p, s) : Real{0};
      }
    }
    team.barrier();
    for (int j = team.rank(); j < Strip; j += team.size()) {
      const int column = min(begin + j, copy.item.size - 1);
      Real u[Panel];
      ISOKERN_UNROLL
      for (int k = 0; k < Panel; ++k) u[k] = copy.a(copy.order[first + min(k, depth - 1)], column);
      ISOKERN_NO_UNROLL
      for (int s = 0; s < Panel; ++s) {
        scratch.pivot_row(s, j) = s < depth ? u[0] : Real{0};
        if (s < depth) add_and_rotate(u, u[0], scratch.pivot_multipliers[s]);
      }
    }
    team.barrier();
  }

  /// Updates row i, from column `left` up to `end`. Each tile is fetched during the one before.
  ISOKERN_INLINE static void update_row(const Scratch& scratch, const Copy& copy, int depth, int i,
                                        int left, int end) {
    Real m[Panel];
    ISOKERN_UNROLL
    for (int k = 0; k < Panel; ++k) m[k] = k < depth ? copy.m(i, k) : Real{0};
    Real next[tile_columns];
    const auto fetch = [&](int start) {
      ISOKERN_UNROLL
      for (int j = 0; j < tile_columns; ++j) next[j] = copy.a(i, min(start + j, end - 1));
    };
    fetch(left);
    ISOKERN_NO_UNROLL
    for (; left < end; left += tile_columns) {
      Real sums[tile_columns];
      ISOKERN_UNROLL
      for (int j = 0; j < tile_columns; ++j) sums[j] = next[j];
      fetch(left + tile_columns);
      const unsigned tile = static_cast<unsigned>(left) % Strip / tile_columns;
      ISOKERN_UNROLL
      for (int k = 0; k < Panel; ++k) {
        scratch.pivot_rows[k][tile].for_each(
            [&](int j, Real u) { sums[j] = eliminated(sums[j], m[k], u); });
      }
      ISOKERN_UNROLL
      for (int j = 0; j < tile_columns; ++j) {
        if (left + j < end) copy.a(i, left + j) = sums[j];
      }
    }
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const int sharers = Part == UpdatePart::some_rows ? teams_per_strip : 1;
    const int strip = team.index() / sharers;
    const int strips = ceil_div(copies.queue.largest, Strip);
    const Copy copy = copies[strip / strips];
    const int n = copy.item.size;
    const int begin = strip % strips * Strip;
    const int end = min(begin + Strip, n);
    const int left = copies.problem.factor_only ? max(begin, first + Panel) : begin;
    // With `skips` in a branch of its own above, nvcc makes a slower loop.
    if (first >= n || left >= end || copies.skips(strip / strips)) return;
    auto& scratch = *team.template scratch<Scratch>();
    const int depth = min(Panel, n - first);
    if constexpr (Part != UpdatePart::some_rows) find_pivot_rows(team, scratch, copy, begin, depth);
    if constexpr (Part != UpdatePart::whole) {
      Real* const saved = saved_rows + std::int64_t{strip} * Panel * Strip;
      for (int cell = team.rank(); cell < Panel * Strip; cell += team.size()) {
        Real& held = scratch.pivot_row(cell / Strip, cell % Strip);
        Part == UpdatePart::pivot_rows ? saved[cell] = held : held = saved[cell];
      }
      team.barrier();
    }
    if constexpr (Part != UpdatePart::pivot_rows) {
      for (int i = team.index() % sharers * team.size() + team.rank(); i < n;
           i += sharers * team.size()) {
        update_row(scratch, copy, depth, i, left, end);
      }
    }
  }
};

/// `saved_rows` is null unless several teams share each strip.
template <int Lanes, int Strip, class Exec, class Real, int Panel>
void update_strips(const Exec& exec, const GaussJordanCopies<Real, Panel>& copies, int first,
                   Real* saved_rows) {
  constexpr int warps = 4;
  const int strips = static_cast<int>(copies.queue.count) * ceil_div(copies.queue.largest, Strip);
  const auto launch = [&]<UpdatePart Part>(int teams_per_strip) {
    using Update = GaussJordanUpdate<Real, Panel, Strip, Part>;
    launch_warp_teams<Lanes, TeamBounds<32 * warps, sizeof(Real) == 4 ? 5 : 3>>(
        "isokern::linalg::gauss_jordan::update", exec,
        {strips * teams_per_strip, warps, sizeof(typename Update::Scratch)},
        Update{copies, first, saved_rows, teams_per_strip});
  };
  if (saved_rows == nullptr) return launch.template operator()<UpdatePart::whole>(1);
  launch.template operator()<UpdatePart::pivot_rows>(1);
  launch.template operator()<UpdatePart::some_rows>(ceil_div(copies.queue.largest, warps * Lanes));
}

/// `few` says that the matrices are too few to fill the backend; no result depends on it.
template <int Lanes, int Panel, int Strip, class Exec, class Real>
void gauss_jordan_in_panels(const Exec& exec, const Queue& queue, const GaussJordan<Real>& problem,
                            bool few, Workspace<Exec>& workspace) {
  using Copies = GaussJordanCopies<Real, Panel>;
  using Transfer = GaussJordanTransfer<Real, Panel, Strip>;
  using Pivots = GaussJordanPanel<Real, Panel>;
  using Scale = GaussJordanScaling<Real, Panel>;
  using Decide = GaussJordanVerdict<Real, Panel>;
  const int n = queue.largest;
  const int count = static_cast<int>(queue.count);
  const int strips = count * ceil_div(n, Strip);

  WorkspaceScope<Exec> scope(exec, workspace);
  Copies copies{queue, problem, round_up(n, 16), nullptr, nullptr, nullptr, nullptr};
  copies.values = scope.template take<Real>(count * copies.values_each()).data();
  copies.indices = scope.template take<int>(2 * queue.count * copies.rows).data();
  copies.exponents = scope.template take<int>(Scaling::room * queue.count * copies.rows).data();
  copies.findings = scope.template take_zeroed<typename Copies::Findings>(count).data();

  Real* const saved_rows =
      few ? scope.template take<Real>(std::int64_t{strips} * Panel * Strip).data() : nullptr;
  launch_warp_teams<Lanes>("isokern::linalg::gauss_jordan::load", exec, {strips, 8},
                           Transfer{copies, false});
  const Asymmetry* asymmetries = problem.checks_symmetry ? find_asymmetries<Lanes, Exec, Real>(
                                                               exec, queue, problem.in, {}, scope)
                                                         : nullptr;
  const int warps = min(ceil_div(n, Lanes), 16);  // For the kernels with a thread to a row.
  for (int round = 0; round < (problem.symmetric ? 1 : 2); ++round) {
    copies.again = round == 1;
    if (!problem.symmetric) {
      launch_warp_teams<Lanes, TeamBounds<512, 1>>("isokern::linalg::gauss_jordan::scale", exec,
                                                   {count, warps, sizeof(typename Scale::Scratch)},
                                                   Scale{copies});
    }
    for (int first = 0; first < n; first += Panel) {
      launch_warp_teams<Lanes, TeamBounds<1024, 1>>(
          "isokern::linalg::gauss_jordan::panel", exec,
          {count, min(ceil_div(n, Lanes), 32), sizeof(typename Pivots::Scratch)},
          Pivots{copies, first});
      update_strips<Lanes, Strip>(exec, copies, first, saved_rows);
    }
    launch_warp_teams<Lanes, TeamBounds<512, 1>>("isokern::linalg::gauss_jordan::verdict", exec,
                                                 {count, warps, sizeof(typename Decide::Scratch)},
                                                 Decide{copies, asymmetries});
  }
  launch_warp_teams<Lanes>("isokern::linalg::gauss_jordan::store", exec, {strips, 8},
                           Transfer{copies, true});
  launch_warp_teams<Lanes, TeamBounds<512, 1>>("isokern::linalg::gauss_jordan::conclude", exec,
                                               {count, warps, sizeof(std::uint32_t)},
                                               GaussJordanConclusion<Real, Panel>{copies});
}

}  // namespace isokern::linalg::detail
