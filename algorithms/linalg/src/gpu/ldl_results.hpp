#pragma once

// The kernels that give a large matrix its results, after ldl_panels.hpp has eliminated it.

#include "ldl_copies.hpp"
#include "strips.hpp"

namespace isokern::linalg::detail {

/// Finishes column n from W, and reports the results. A team of one warp takes a matrix.
template <class Real, class Copies>
struct LdlConclusion {
  struct alignas(16) Term {
    Real r, a, d, probe, pivot;
  };

  Copies copies;
  const Asymmetry* asymmetries;  ///< May be null.

  /// The lanes fetch a term each, and all add them in order.
  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const Ldl<Real>& problem = copies.problem;
    Term* const terms = team.template scratch<Term>();
    const auto copy = copies[team.index()];
    const Item item = copy.item;
    const Matrix<Real> w = copy.w;
    const int n = item.size;
    const Asymmetry asymmetry = asymmetries != nullptr ? asymmetries[team.index()] : Asymmetry{};
    Status verdict = asymmetry.status<Real>();
    Corner<Real> corner{entry_or_zero(problem.e, item.index), 0, 0};
    const auto fetch = [&](int k) {
      if (k >= n) return Term{0, 0, 0, 0, 1};
      const Real* const column = &w(0, k);
      return Term{column[n + row_of_r], column[n + row_of_a], column[n + row_of_d],
                  column[n + row_of_probe], column[k]};
    };
    Term next = fetch(team.lane());
    for (int start = 0; start < n; start += Team::lanes) {
      check_pivot(next.pivot, start + team.lane(), true, verdict);
      team.warp_barrier();
      terms[team.lane()] = next;
      next = fetch(start + Team::lanes + team.lane());
      team.warp_barrier();
      ISOKERN_UNROLL
      for (int lane = 0; lane < Team::lanes; ++lane) {
        const Term term = terms[lane];
        corner = corner.after_step(term.a, term.d, term.probe, term.r);
      }
    }
    verdict = from_precedence(team.warp_max(precedence(verdict)));
    if (team.lane() == 0) problem.report(item, verdict, asymmetry, corner);
  }
};

/// Stores the factors, after LdlConclusion.
template <class Real, class Copies>
struct LdlFactorStore {
  Copies copies;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const Ldl<Real>& problem = copies.problem;
    const Strips strips(copies.queue);
    const auto copy = copies[strips.position(team.index())];
    const Item item = copy.item;
    const Matrix<Real> lu = problem.factors[item];
    const int top = strips.top(team.index());
    const bool failed = problem.status[item.index].failed();
    if (top == 0) problem.store_row_order(item, {team.rank(), team.size()});
    copy_strip(
        team, item.size, top, [&](int i, int j) { return factor_entry(copy.w, item.size, i, j); },
        [&](int i, int j, Real entry) { lu(i, j) = failed ? canonical_nan<Real>() : entry; });
  }
};

}  // namespace isokern::linalg::detail
