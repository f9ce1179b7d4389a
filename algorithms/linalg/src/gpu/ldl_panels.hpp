#pragma once

// L D L' of a large matrix, a launch for each panel of columns. A worker holds one row of the panel
// in registers, gathers the updates of all earlier columns, and then finishes it; W is written
// once. Each team repeats the panel's diagonal block, so several share a matrix without waiting.

#include <isokern/core/workspace.hpp>

#include "ldl_trailing.hpp"
#include "matrix_threads.hpp"
#include "symmetry_check.hpp"

namespace isokern::linalg::detail {

/// A team's first `Panel` workers, which must share a warp, hold the diagonal block.
/// `Depth` earlier columns are applied between two barriers, unless `Gathers` is false and
/// LdlTrailingUpdate has applied them.
template <class Real, int Panel, int Depth, int Threads, int WorkersPerThread, bool Gathers>
struct LdlPanel {
  static constexpr int cells = Depth * Panel / Threads;  ///< Each thread's share of `earlier`.
  static constexpr int own_rows = Threads * WorkersPerThread - Panel;

  /// Each pair is used in turn, which saves a barrier.
  struct Scratch {
    Line<Real, Panel> earlier[2][Depth];
    Line<Real, Panel> current[2];
    Real probe_sizes[Panel];
    Real pivot;
  };

  struct Worker {
    Real w[Panel];
    int rank;
    int row;
    bool active;
  };
  using Workers = Worker[WorkersPerThread];

  Queue queue;
  Ldl<Real> problem;
  LdlCopies<Real> copies;
  int first;
  int teams_per_matrix;
  LdlCopies<Real> trailing;

  /// Each value is fetched a round before its use, so that arithmetic hides the wait. The last
  /// round fetches its own again, and rows past the end repeat the last one.
  template <class Team>
  ISOKERN_INLINE void gather(const Team& team, Scratch& scratch, const Matrix<Real>& w, int n,
                             Workers& workers) const {
    const int own_column = static_cast<unsigned>(team.rank()) / (Panel / cells);
    const auto own_row = [&](int cell) {
      return team.rank() % (Panel / cells) + cell * (Panel / cells);
    };
    Real top[cells];
    Real r;
    Real left[Depth][WorkersPerThread];
    const auto fetch_top = [&](int start) {
      r = w(n + row_of_r, start + own_column);
      ISOKERN_UNROLL
      for (int i = 0; i < cells; ++i) top[i] = w(min(first + own_row(i), n), start + own_column);
    };
    const auto fetch_left = [&](int start, int k) {
      ISOKERN_UNROLL
      for (int i = 0; i < WorkersPerThread; ++i)
        left[k][i] = w(min(workers[i].row, n + riding_rows - 1), start + k);
    };

    fetch_top(0);
    ISOKERN_UNROLL
    for (int k = 0; k < Depth; ++k) fetch_left(0, k);
    ISOKERN_NO_UNROLL
    for (int start = 0; start < first; start += Depth) {
      auto& l = scratch.earlier[static_cast<unsigned>(start) / Depth % 2];
      ISOKERN_UNROLL
      for (int i = 0; i < cells; ++i) l[own_column][own_row(i)] = multiplier_of(top[i], r);
      const int next = min(start + Depth, first - Depth);
      fetch_top(next);
      team.barrier();
      if (!workers[0].active) continue;
      ISOKERN_UNROLL
      for (int k = 0; k < Depth; ++k) {
        l[k].for_each([&](int j, Real value) {
          ISOKERN_UNROLL
          for (int i = 0; i < WorkersPerThread; ++i) {
            workers[i].w[j] = eliminated(workers[i].w[j], value, left[k][i]);
          }
        });
        fetch_left(next, k);
      }
    }
  }

  template <class Team>
  ISOKERN_INLINE void step(const Team& team, Scratch& scratch, const Matrix<Real>& w, int n, int k,
                           bool stores_diagonal, Workers& workers) const {
    Line<Real, Panel>& l = scratch.current[k & 1];
    if (team.warp() == 0) {
      ISOKERN_UNROLL
      for (const Worker& worker : workers) {
        if (worker.rank == k) scratch.pivot = worker.w[0];
      }
      team.warp_barrier();
      const Real r = 1 / scratch.pivot;
      if (stores_diagonal && team.rank() == 0) w(n + row_of_r, first + k) = r;
      ISOKERN_UNROLL
      for (const Worker& worker : workers) {
        if (worker.rank >= Panel) continue;
        l[static_cast<unsigned>(worker.rank - k) % Panel] =
            worker.rank > k ? multiplier_of(worker.w[0], r) : 0;
      }
    }
    team.barrier();
    if (!workers[0].active) return;
    ISOKERN_UNROLL
    for (Worker& worker : workers) {
      if (worker.row == n + row_of_probe) {
        worker.w[0] = probe_entry(worker.w[0], scratch.probe_sizes[k]);
      }
      if (worker.active && (stores_diagonal || worker.rank >= Panel)) {
        w(worker.row, first + k) = worker.w[0];
      }
    }
    ISOKERN_UNROLL
    for (Worker& worker : workers) add_and_rotate(worker.w, worker.w[0], l);
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const int position = team.index() / teams_per_matrix;
    const int slice = team.index() % teams_per_matrix;
    const Item item = queue[position];
    const int n = item.size;
    if (first >= n || (slice > 0 && first + Panel + slice * own_rows >= n + riding_rows)) return;

    const Matrix<const Real> b = problem.b[item];
    auto& scratch = *team.template scratch<Scratch>();
    Workers workers;
    ISOKERN_UNROLL
    for (int i = 0; i < WorkersPerThread; ++i) {
      Worker& worker = workers[i];
      worker.rank = team.rank() + i * Threads;
      worker.row = first + worker.rank + (worker.rank < Panel ? 0 : slice * own_rows);
      worker.active = worker.row < n + riding_rows;
      Gathers || first == 0 ? load(item, b, worker) : load_trailing(trailing[position], n, worker);
      if (worker.rank < Panel && worker.row < n) {
        scratch.probe_sizes[worker.rank] =
            probe_size(problem.input(item, b, worker.row, worker.row));
      }
    }
    const Matrix<Real> w = copies[position];
    if (Gathers && first > 0) gather(team, scratch, w, n, workers);
    ISOKERN_NO_UNROLL
    for (int k = 0; k < min(Panel, n - first); ++k) {
      step(team, scratch, w, n, k, slice == 0, workers);
    }
  }

  ISOKERN_INLINE void load_trailing(const Matrix<Real>& w, int n, Worker& worker) const {
    const int columns = worker.active ? min(worker.row + 1, n) - first : 0;
    ISOKERN_UNROLL
    for (int j = 0; j < Panel; ++j) worker.w[j] = j < columns ? w(worker.row, first + j) : Real{0};
  }

  ISOKERN_INLINE void load(const Item& item, const Matrix<const Real>& b, Worker& worker) const {
    const int n = item.size;
    const OptionalVector<Real> vector = worker.row == n ? problem.a[item] : problem.d[item];
    const bool present = worker.row < n || (worker.row <= n + row_of_d && vector.data != nullptr);
    const int columns = present ? min(worker.row + 1, n) - first : 0;
    const Real* from = worker.row < n ? &b(worker.row, first) : b.data;
    if (worker.row >= n && present) from = vector.data + first * vector.step;
    from = as_base(from);
    const int step = worker.row < n ? b.column_step : vector.step;
    const Real c = worker.rank < Panel && worker.row < n ? problem.c[item][worker.row] : Real{0};
    ISOKERN_UNROLL
    for (int j = 0; j < Panel; ++j) {
      worker.w[j] = (j < columns ? from[j * step] : Real{0}) + (j == worker.rank ? c : Real{0});
    }
  }
};

/// Finishes column n from W, and stores the results.
template <class Real>
struct LdlConclusion {
  Queue queue;
  Ldl<Real> problem;
  LdlCopies<Real> copies;
  const Asymmetry* asymmetries;  ///< May be null.

  /// The lanes fetch a term each, and all add them in order.
  template <class Team>
  [[nodiscard]] ISOKERN_INLINE Status report(const Team& team, const Item& item,
                                             const Matrix<Real>& w) const {
    struct Term {
      Real r, a, d, probe;
    };
    const int n = item.size;
    const Asymmetry asymmetry = asymmetries != nullptr ? asymmetries[team.index()] : Asymmetry{};
    Status verdict = asymmetry.status<Real>();
    Corner<Real> corner{entry_or_zero(problem.e, item.index), 0, 0};
    for (int start = 0; start < n; start += Team::lanes) {
      Term own{};
      if (const int k = start + team.lane(); k < n) {
        own = {w(n + row_of_r, k), w(n + row_of_a, k), w(n + row_of_d, k), w(n + row_of_probe, k)};
        check_pivot(w(k, k), k, true, verdict);
      }
      ISOKERN_UNROLL
      for (int lane = 0; lane < Team::lanes; ++lane) {
        const Term term = team.shuffle(own, lane);
        corner = corner.after_step(term.a, term.d, term.probe, term.r);
      }
    }
    verdict = from_precedence(team.warp_max(precedence(verdict)));
    if (team.rank() == 0) problem.report(item, verdict, asymmetry, corner);
    return verdict;
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const Item item = queue[team.index()];
    const Matrix<Real> w = copies[team.index()];
    problem.store_factors(item, w, report(team, item, w), {team.rank(), team.size()});
  }
};

/// `few` says that the matrices are too few to fill the backend; no result depends on it.
template <int Lanes, int Panel, int Depth, int Threads, int WorkersPerThread,
          class Bounds = TeamBounds<>, class Exec, class Real>
void ldl_in_panels(const Exec& exec, const Queue& queue, const Ldl<Real>& problem, bool few,
                   Workspace<Exec>& workspace) {
  const int n = queue.largest;
  const int count = static_cast<int>(queue.count);
  const int rows = round_up(n + row_of_r + 1, 16);
  WorkspaceScope<Exec> scope(exec, workspace);
  const LdlCopies<Real> copies{scope.template take<Real>(queue.count * rows * n).data(), rows, n};
  const LdlCopies<Real> trailing{scope.template take<Real>(few ? queue.count * rows * n : 0).data(),
                                 rows, n};
  const auto finish_panel = [&]<bool Gathers>(int first) {
    using Kernel = LdlPanel<Real, Panel, Depth, Threads, WorkersPerThread, Gathers>;
    const int teams = max(1, ceil_div(n + riding_rows - first - Panel, Kernel::own_rows));
    launch_warp_teams<Lanes, Bounds>(
        "isokern::linalg::ldl::panel", exec,
        {count * teams, Threads / Lanes, sizeof(typename Kernel::Scratch)},
        Kernel{queue, problem, copies, first, teams, trailing});
  };
  for (int first = 0; first < n; first += Panel) {
    if (few) {
      finish_panel.template operator()<false>(first);
      update_trailing<Panel>(exec, queue, problem, copies, trailing, first);
    } else {
      finish_panel.template operator()<true>(first);
    }
  }
  const Asymmetry* asymmetries =
      problem.checks_symmetry ? find_asymmetries<Lanes>(exec, queue, problem.b, problem.c, scope)
                              : nullptr;
  launch_warp_teams<Lanes>("isokern::linalg::ldl::conclude", exec,
                           {count, problem.factors.data != nullptr ? 8 : 1},
                           LdlConclusion<Real>{queue, problem, copies, asymmetries});
}

}  // namespace isokern::linalg::detail
