#pragma once

// L D L' of a large matrix, a launch for each panel of columns. A worker holds one row of the panel
// in registers, gathers the updates of all earlier columns, and then finishes it; W is written
// once. Each team repeats the panel's diagonal block, so several share a matrix without waiting.

#include <isokern/core/workspace.hpp>

#include "../ldl.hpp"
#include "group.hpp"

namespace isokern::linalg::detail {

/// The working copies of W, each with rows for a, d and r.
template <class Real>
struct LdlCopies {
  Real* values;
  int rows;
  int columns;

  ISOKERN_INLINE Matrix<Real> operator[](std::int64_t position) const {
    return {values + position * rows * columns, 1, rows};
  }
};

/// A team's first `Panel` workers, which must share a warp, hold the diagonal block.
template <class Real, int Panel, int Threads, int WorkersPerThread>
struct LdlPanel {
  static constexpr int depth = Panel / 2;  ///< Earlier columns applied between two barriers.
  static constexpr int own_rows = Threads * WorkersPerThread - Panel;

  /// Each pair is used in turn, which saves a barrier.
  struct Scratch {
    Line<Real, Panel> earlier[2][depth];
    Line<Real, Panel> current[2];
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

  template <class Team>
  ISOKERN_INLINE void gather(const Team& team, Scratch& scratch, const Matrix<Real>& w, int n,
                             Workers& workers) const {
    ISOKERN_NO_UNROLL
    for (int start = 0; start < first; start += depth) {
      Real left[WorkersPerThread][depth];
      ISOKERN_UNROLL
      for (int i = 0; i < WorkersPerThread; ++i) {
        ISOKERN_UNROLL
        for (int k = 0; k < depth; ++k) {
          left[i][k] = workers[i].active ? w(workers[i].row, start + k) : Real{0};
        }
      }
      auto& l = scratch.earlier[static_cast<unsigned>(start) / depth % 2];
      ISOKERN_UNROLL
      for (int round = 0; round < depth * Panel / Threads; ++round) {
        const unsigned cell = round * Threads + team.rank();
        const int j = first + cell % Panel;
        const int k = start + cell / Panel;
        l[cell / Panel][cell % Panel] = j < n ? -w(j, k) * w(n + 2, k) : Real{0};
      }
      team.barrier();
      ISOKERN_UNROLL
      for (int i = 0; i < WorkersPerThread; ++i) {
        if (!workers[i].active) continue;
        Real(&row)[Panel] = workers[i].w;
        ISOKERN_UNROLL
        for (int k = 0; k < depth; ++k) {
          l[k].for_each([&](int j, Real value) { row[j] = fma(left[i][k], value, row[j]); });
        }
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
      if (stores_diagonal && team.rank() == 0) w(n + 2, first + k) = r;
      ISOKERN_UNROLL
      for (const Worker& worker : workers) {
        if (worker.rank >= Panel) continue;
        l[static_cast<unsigned>(worker.rank - k) % Panel] = worker.rank > k ? -worker.w[0] * r : 0;
      }
    }
    team.barrier();
    ISOKERN_UNROLL
    for (Worker& worker : workers) {
      if (!worker.active) continue;
      if (stores_diagonal || worker.rank >= Panel) w(worker.row, first + k) = worker.w[0];
      add_and_rotate(worker.w, worker.w[0], l);
    }
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const int position = team.index() / teams_per_matrix;
    const int slice = team.index() % teams_per_matrix;
    const Item item = queue[position];
    const int n = item.size;
    if (first >= n || (slice > 0 && first + Panel + slice * own_rows >= n + 2)) return;

    const Matrix<const Real> b = problem.b[item];
    Workers workers;
    ISOKERN_UNROLL
    for (int i = 0; i < WorkersPerThread; ++i) {
      Worker& worker = workers[i];
      worker.rank = team.rank() + i * Threads;
      worker.row = first + worker.rank + (worker.rank < Panel ? 0 : slice * own_rows);
      worker.active = worker.row < n + 2;
      load(item, b, worker);
    }
    auto& scratch = *team.template scratch<Scratch>();
    const Matrix<Real> w = copies[position];
    gather(team, scratch, w, n, workers);
    ISOKERN_NO_UNROLL
    for (int k = 0; k < min(Panel, n - first); ++k) {
      step(team, scratch, w, n, k, slice == 0, workers);
    }
  }

  ISOKERN_INLINE void load(const Item& item, const Matrix<const Real>& b, Worker& worker) const {
    const int n = item.size;
    const Real* vector = worker.row == n ? problem.a : problem.d;
    const bool present = worker.row < n || (worker.active && vector != nullptr);
    const int columns = present ? min(worker.row + 1, n) - first : 0;
    const Real* from = worker.row < n ? &b(worker.row, first) : nullptr;
    if (worker.row >= n && present) from = vector + item.rows_before + first;
    const int step = worker.row < n ? b.column_step : 1;
    const Real c = worker.rank < Panel && worker.row < n
                       ? entry_or_zero(problem.c, item.rows_before + worker.row)
                       : Real{0};
    ISOKERN_UNROLL
    for (int j = 0; j < Panel; ++j) {
      worker.w[j] = (j < columns ? from[j * step] : Real{0}) + (j == worker.rank ? c : Real{0});
    }
  }
};

template <class Real>
struct LdlConclusion {
  Queue queue;
  Ldl<Real> problem;
  LdlCopies<Real> copies;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const Item item = queue[team.index()];
    const Matrix<Real> w = copies[team.index()];
    Status& verdict = *team.template scratch<Status>();
    if (team.rank() == 0) verdict = problem.report(item, w);
    team.barrier();
    problem.store_factors(item, w, verdict, {team.rank(), team.size()});
  }
};

template <int Lanes, int Panel, int Threads, int WorkersPerThread,
          class Bounds = Kokkos::LaunchBounds<>, class Exec, class Real>
void ldl_in_panels(const Exec& exec, const Queue& queue, const Ldl<Real>& problem,
                   Workspace<Exec>& workspace) {
  using Kernel = LdlPanel<Real, Panel, Threads, WorkersPerThread>;
  const int n = queue.largest;
  const int count = static_cast<int>(queue.count);
  const int rows = round_up(n + 3, 16);
  Frame<Exec> frame(exec, workspace);
  const LdlCopies<Real> copies{frame.template take<Real>(queue.count * rows * n).data(), rows, n};
  for (int first = 0; first < n; first += Panel) {
    const int teams = max(1, ceil_div(n + 2 - first - Panel, Kernel::own_rows));
    launch_teams<Lanes, Bounds>("isokern::linalg::ldl::panel", exec,
                                {count * teams, Threads / Lanes, sizeof(typename Kernel::Scratch)},
                                Kernel{queue, problem, copies, first, teams});
  }
  launch_teams<Lanes>("isokern::linalg::ldl::conclude", exec,
                      {count, problem.factors.data != nullptr ? 8 : 1, sizeof(Status)},
                      LdlConclusion<Real>{queue, problem, copies});
}

}  // namespace isokern::linalg::detail
