#pragma once

// The kernels that give a large matrix its status, after gauss_jordan_panels.hpp has eliminated it.

#include "gauss_jordan_copies.hpp"

namespace isokern::linalg::detail {

/// Finds the inverse's largest entry, and largest sum of a row's absolute values. That sum is only
/// a bound, so its order does not matter. A warp takes a few rows.
template <class Real, int Panel>
struct GaussJordanRowSizes {
  static constexpr int rows_each = 4;

  GaussJordanCopies<Real, Panel> copies;

  /// Fewer in the second round, where nearly all have nothing to do.
  [[nodiscard]] ISOKERN_INLINE int tasks_each() const {
    return ceil_div(copies.queue.largest, copies.again ? 8 * rows_each : rows_each);
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, int task) const {
    if (copies.skips(task / tasks_each())) return;
    const auto copy = copies[task / tasks_each()];
    const int n = copy.item.size;
    std::uint32_t largest_entry = 0;
    std::uint32_t largest_sum = 0;
    for (int top = task % tasks_each() * rows_each; top < n; top += tasks_each() * rows_each) {
      Real sums[rows_each] = {};
      ISOKERN_UNROLL_BY_4
      for (int j = team.lane(); j < n; j += Team::lanes) {
        ISOKERN_UNROLL
        for (int s = 0; s < rows_each; ++s) {
          const Real x = copy.inverse(min(top + s, n - 1), j);
          largest_entry = max(largest_entry, magnitude(x));
          sums[s] += abs(x);
        }
      }
      ISOKERN_UNROLL
      for (const Real sum : sums) {
        const Real of_row = team.warp_reduce(sum, [](Real a, Real b) { return a + b; });
        largest_sum = max(largest_sum, magnitude(of_row));
      }
    }
    largest_entry = team.warp_max(largest_entry);
    if (team.lane() != 0) return;
    atomic_max(&copy.findings->largest_entry, largest_entry);
    atomic_max(&copy.findings->largest_row_sum, largest_sum);
  }
};

/// Judges a matrix after its last step, before the results may overwrite it.
template <class Real, int Panel>
struct GaussJordanVerdict {
  struct Scratch {
    std::uint64_t slot;
    std::uint32_t worst;
  };

  GaussJordanCopies<Real, Panel> copies;
  const Asymmetry* asymmetries;  ///< May be null.

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    if (copies.skips(team.index())) return;
    const MatrixThreads<Team, 0> group(team);
    auto& scratch = group.template scratch<Scratch>();
    if (team.rank() == 0) scratch = {};
    const GaussJordan<Real>& problem = copies.problem;
    const auto copy = copies[team.index()];
    const int n = copy.item.size;
    auto& findings = *copy.findings;
    InputSummary before = findings.before;
    if (asymmetries != nullptr) before.asymmetry = asymmetries[team.index()];
    const std::uint32_t largest_out = findings.largest_entry;
    team.barrier();
    const Matrix<const Real> source = problem.source(copy.item, before.scaled);
    const Real bound = problem.source_bound(before.largest, before.scaled);
    Status verdict = before.asymmetry.status<Real>();
    for (int k = team.rank(); k < n; k += team.size()) {
      verdict = worse(
          verdict, problem.step_status(source, n, k, copy.order[k], copy.pivots[k], largest_out));
    }
    verdict = from_precedence(group.largest(precedence(verdict), scratch.worst));
    Verdict after{problem.check_range(verdict, n, largest_out)};
    if (problem.factor_only) {
      after = probe_factors(copy.a, copy.order, n, bound, copy.m.data,
                            SlicedLoops<MatrixThreads<Team, 0>>{group, scratch.slot})
                  .verdict(after.verdict);
    }
    if (team.rank() != 0) return;
    const Real product = bound * from_magnitude<Real>(largest_out);
    const Real sensitivity_bound = bound * from_magnitude<Real>(findings.largest_row_sum) * n;
    // The sizes are left at 0 for the next round.
    findings = {after,
                before,
                0,
                0,
                0,
                {n, product, before.asymmetry.coarseness<Real>()},
                0,
                problem.needs_sums(after.verdict, before, product, sensitivity_bound, n),
                problem.must_repeat(before, after)};
  }
};

/// Takes the InverseSums of the matrices that need them.
template <class Real, int Panel>
struct GaussJordanSums {
  static constexpr int strips_each = 4;

  GaussJordanCopies<Real, Panel> copies;

  [[nodiscard]] ISOKERN_INLINE int teams_each() const {
    return ceil_div(copies.queue.largest, strips_each * strip_height);
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const int position = team.index() / teams_each();
    auto& findings = copies.findings[position];
    if (!findings.needs_sums) return;
    const auto copy = copies[position];
    const int n = copy.item.size;
    const Matrix<const Real> source = copies.problem.source(copy.item, findings.before.scaled);
    InverseSums<Real> sums{n, findings.sums.largest_product, findings.sums.coarseness};
    for (int top = team.index() % teams_each() * strip_height; top < n;
         top += teams_each() * strip_height) {
      copy_strip(
          team, n, top,
          [&](int k, int j) {
            return Neighbours<Real>{
                {source.at(copy.order[j], k, copies.problem.symmetric), copy.inverse(k, j)}};
          },
          [&](int /*k*/, int /*j*/, Neighbours<Real> term) {
            sums.add(term.entry[0], term.entry[1]);
          });
    }
    const std::uint64_t sensitivity = team.warp_sum(sums.sensitivity);
    const std::uint64_t trace = team.warp_sum(sums.trace);
    const bool explains_product = team.any(sums.explains_product);
    if (team.lane() != 0) return;
    atomic_add(&findings.sums.sensitivity, sensitivity);
    atomic_add(&findings.sums.trace, trace);
    if (explains_product) atomic_or(&findings.explained, 1);
  }
};

template <class Real, int Panel>
struct GaussJordanVerdictOfSums {
  GaussJordanCopies<Real, Panel> copies;

  ISOKERN_INLINE void operator()(std::int64_t position) const {
    auto& findings = copies.findings[position];
    if (!findings.needs_sums) return;
    findings.needs_sums = false;
    findings.sums.explains_product = findings.explained != 0;
    findings.after = copies.problem.verdict_of_sums(findings.sums, findings.before);
    findings.repeats = copies.problem.must_repeat(findings.before, findings.after);
  }
};

/// Scales the stored results back, and reports on them.
template <class Real, int Panel>
struct GaussJordanConclusion {
  using Scratch = std::uint32_t;

  GaussJordanCopies<Real, Panel> copies;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const MatrixThreads<Team, 0> group(team);
    const GaussJordan<Real>& problem = copies.problem;
    const auto copy = copies[team.index()];
    const int n = copy.item.size;
    const InputSummary before = copy.findings->before;
    std::uint32_t largest_out = copy.findings->largest_out;
    Status verdict = problem.check_range(copy.findings->after.verdict, n, largest_out);
    for (int k = team.rank(); problem.row_order != nullptr && k < n; k += team.size()) {
      problem.row_order[copy.item.rows_before + k] = verdict.failed() ? k : copy.order[k];
    }
    if (before.scaled && !verdict.failed()) {
      auto& slot = group.template scratch<Scratch>();
      if (team.rank() == 0) slot = 0;
      team.barrier();
      largest_out = group.largest(problem.unscale(copy.item, copy.scaling, group.slice()), slot);
      verdict = problem.check_range(verdict, n, largest_out);
    }
    if (team.rank() == 0) problem.report(copy.item, verdict, before.largest, largest_out);
    if (verdict.failed()) fill_nan(problem.out[copy.item], n, group.slice());
  }
};

}  // namespace isokern::linalg::detail
