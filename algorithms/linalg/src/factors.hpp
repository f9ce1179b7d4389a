#pragma once

// The kernels that start from a batch's LU factors. They are plain on every backend.

#include <isokern/linalg/detail/lu_sensitivity.hpp>
#include <isokern/linalg/detail/substitution.hpp>

#include "each_matrix.hpp"

namespace isokern::linalg::detail {

struct RowOrder {
  const int* rows;
  ISOKERN_INLINE int operator()(int k) const { return rows[k]; }
};

/// A team looks through a stretch of the batch, which seldom holds a matrix for LuSensitivity.
template <class Real>
struct ClearSuspects {
  Queue queue;
  Operand<Real> lu;
  Status* status;
  double* work;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const std::int64_t each = ceil_div(queue.count, team.league_size());
    const std::int64_t first = team.league_rank() * each;
    const auto count = static_cast<int>(max<std::int64_t>(min(each, queue.count - first), 0));
    const auto is_suspect = [&](int k) {
      return status[queue[first + k].index].outcome == Outcome::nearly_singular;
    };
    if (TeamLoops<Team>{team}.sum(count, is_suspect) == 0) return;
    for (int k = 0; k < count; ++k) {
      if (!is_suspect(k)) continue;
      const Item item = queue[first + k];
      double* const own_work = work + lu_sensitivity_room * item.rows_before;
      const Status verdict =
          LuSensitivity<Team, Real>(team, lu[item], item.size, own_work).status();
      single(PerTeam(team), [&] { status[item.index] = verdict; });
    }
  }
};

template <class Exec, class Real>
void clear_suspects(const Exec& exec, const Sizes<Exec>& sizes, const Operand<Real>& lu,
                    Status* status, Workspace<Exec>& workspace) {
  WorkspaceScope<Exec> scope(exec, workspace);
  double* work = scope.template take<double>(lu_sensitivity_room * sizes.rows()).data();
  const auto teams = static_cast<int>(min<std::int64_t>(sizes.count(), is_gpu<Exec> ? 4096 : 256));
  const auto threads =
      static_cast<int>(32 * std::bit_floor<unsigned>(min(sizes.largest() / 64 + 1, 8)));
  launch_teams("isokern::linalg::factor::clear_suspects", exec, {teams, threads},
               ClearSuspects<Real>{queue_of(sizes), lu, status, work});
}

/// Each right-hand side goes to the lanes of one thread or, for a large matrix, to a whole team.
template <class Real>
struct Solve {
  Queue queue;
  Operand<const Real> lu;
  const int* row_order;
  Operand<Real> right_sides;
  bool by_teams;

  template <class Loops>
  ISOKERN_INLINE void solve(const Loops& loops, std::int64_t task) const {
    const Item item = queue[task / right_sides.columns];
    const Matrix<Real> x = right_sides[item];
    const auto column = static_cast<int>(task % right_sides.columns);
    substitute<Real>(loops, item.size, lu[item], RowOrder{row_order + item.rows_before},
                     [&](int i) -> Real& { return x(i, column); });
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const std::int64_t tasks = queue.count * right_sides.columns;
    const std::int64_t at_once = by_teams ? 1 : team.team_size();
    for (auto first = team.league_rank() * at_once; first < tasks;
         first += team.league_size() * at_once) {
      if (by_teams) {
        solve(TeamLoops<Team>{team}, first);
        continue;
      }
      parallel_for(TeamThreadRange(team, static_cast<int>(min(at_once, tasks - first))),
                   [&](int k) { solve(LaneLoops<Team>{team}, first + k); });
    }
  }
};

template <class Exec, class Real>
void solve_each(const Exec& exec, const Sizes<Exec>& sizes, const Operand<const Real>& lu,
                const int* row_order, const Operand<Real>& right_sides) {
  for_each_size_class(sizes, [&](const Queue& queue) {
    constexpr int most_rows_for_lanes = 128;
    constexpr std::int64_t most_teams = 1 << 22;
    const bool by_teams = queue.largest > most_rows_for_lanes;
    const int lanes = lanes_for(queue.largest);
    const int threads = (by_teams ? 256 : 128) / lanes;
    const std::int64_t teams =
        ceil_div(queue.count * right_sides.columns, by_teams || !is_gpu<Exec> ? 1 : threads);
    launch_teams("isokern::linalg::solve::substitute", exec,
                 {static_cast<int>(min(teams, most_teams)), threads, 0, lanes},
                 Solve<Real>{queue, lu, row_order, right_sides, by_teams});
  });
}

template <class Real>
struct FindLogDeterminant {
  Queue queue;
  Operand<const Real> lu;
  const int* row_order;
  Real* log_magnitude;
  Real* sign;

  ISOKERN_INLINE void operator()(std::int64_t position) const {
    const Item item = queue[position];
    const auto found =
        log_determinant_of<Real>(item.size, lu[item], RowOrder{row_order + item.rows_before});
    log_magnitude[item.index] = found.log_magnitude;
    if (sign != nullptr) sign[item.index] = found.sign;
  }
};

/// Turns the factors L and D L' of a positive definite matrix into L sqrt(D). A team takes a strip
/// of columns.
template <class Real>
struct TakeRoots {
  static constexpr int strip = 32;

  Queue queue;
  Operand<Real> factors;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const int strips = ceil_div(queue.largest, strip);
    for (std::int64_t task = team.league_rank(); task < queue.count * strips;
         task += team.league_size()) {
      const Item item = queue[task / strips];
      const Matrix<Real> lu = factors[item];
      const int left = static_cast<int>(task % strips) * strip;
      const int columns = max(min(item.size - left, int{strip}), 0);
      parallel_for(TeamThreadRange(team, left, left + columns), [&](int j) {
        const Real root = sqrt(lu(j, j));
        parallel_for(ThreadVectorRange(team, item.size), [&](int i) {
          if (i != j) lu(i, j) = canonical(result(i > j ? lu(i, j) : Real{0}, root));
        });
      });
      team.team_barrier();
      parallel_for(TeamVectorRange(team, left, left + columns),
                   [&](int j) { lu(j, j) = canonical(sqrt(lu(j, j))); });
    }
  }
};

template <class Exec, class Real>
void take_roots(const Exec& exec, const Sizes<Exec>& sizes, const Operand<Real>& factors) {
  for_each_size_class(sizes, [&](const Queue& queue) {
    TeamShape shape = shape_for(queue.largest);
    shape.teams = teams_to_fill(exec, shape.threads * shape.vector_lanes,
                                queue.count * ceil_div(queue.largest, TakeRoots<Real>::strip));
    launch_teams("isokern::linalg::cholesky::take_roots", exec, shape,
                 TakeRoots<Real>{queue, factors});
  });
}

}  // namespace isokern::linalg::detail
