#pragma once

// The kernels that give a large matrix its status, after gauss_jordan_panels.hpp has eliminated it.

#include "gauss_jordan_copies.hpp"

namespace isokern::linalg::detail {

/// Judges a matrix after its last step, before the results may overwrite it.
template <class Real, int Panel>
struct GaussJordanVerdict {
  using Copy = typename GaussJordanCopies<Real, Panel>::Copy;
  struct Scratch {
    std::uint64_t sums[2];
    std::uint32_t worst;
    std::uint32_t largest_sum;
    std::uint32_t largest_out;
    Votes votes;
  };

  GaussJordanCopies<Real, Panel> copies;
  const Asymmetry* asymmetries;  ///< May be null.

  /// The magnitudes of the largest entry, and sum of absolute values, in some rows of the inverse.
  struct RowSizes {
    std::uint32_t entry = 0;
    std::uint32_t sum = 0;
  };

  ISOKERN_INLINE static RowSizes measure_rows(const Copy& copy, LoopSlice slice) {
    constexpr int at_once = 16;
    const int n = copy.item.size;
    RowSizes largest;
    // In the order of the copy's rows, so that a warp reads neighbouring entries.
    for (int row = slice.rank; row < n; row += slice.count) {
      const int k = copy.used[row] - 1;
      Real sum = 0;
      for (int j = 0; j < n; j += at_once) {
        ISOKERN_UNROLL
        for (int s = 0; s < at_once; ++s) {
          const Real x = copy.inverse(k, min(j + s, n - 1));
          largest.entry = max(largest.entry, magnitude(x));
          sum += abs(x);
        }
      }
      largest.sum = max(largest.sum, magnitude(sum));
    }
    return largest;
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    if (copies.skips(team.index())) return;
    const MatrixThreads<Team, 0> group(team);
    auto& scratch = group.template scratch<Scratch>();
    if (team.rank() == 0) scratch = {};
    team.barrier();
    const GaussJordan<Real>& problem = copies.problem;
    const Copy copy = copies[team.index()];
    const int n = copy.item.size;
    const InputSummary before{copy.findings->largest_in,
                              asymmetries != nullptr ? asymmetries[team.index()] : Asymmetry{},
                              copy.findings->scaled};
    const Matrix<const Real> source = problem.source(copy.item, before.scaled);
    const Real bound = problem.source_bound(before.largest, before.scaled);
    const RowSizes own = problem.factor_only ? RowSizes{} : measure_rows(copy, group.slice());
    const std::uint32_t largest_out = group.largest(own.entry, scratch.largest_out);
    const std::uint32_t largest_sum = group.largest(own.sum, scratch.largest_sum);
    Status verdict = before.asymmetry.status<Real>();
    for (int k = team.rank(); k < n; k += team.size()) {
      verdict = worse(
          verdict, problem.step_status(source, n, k, copy.order[k], copy.pivots[k], largest_out));
    }
    verdict = from_precedence(group.largest(precedence(verdict), scratch.worst));
    Verdict after{problem.check_range(verdict, n, largest_out)};
    const Real product = bound * from_magnitude<Real>(largest_out);
    if (problem.factor_only) {
      after = probe_factors(copy.a, copy.order, n, bound, copy.m.data,
                            SlicedLoops<MatrixThreads<Team, 0>>{group, scratch.sums[0]})
                  .verdict(after.verdict);
    } else if (problem.needs_sums(after.verdict, before, product,
                                  bound * from_magnitude<Real>(largest_sum) * n, n)) {
      InverseSums<Real> sums{n, product, before.asymmetry.coarseness<Real>()};
      for (int k = team.rank(); k < n; k += team.size()) {
        ISOKERN_UNROLL_BY_4
        for (int j = 0; j < n; ++j) {
          sums.add(source.at(copy.order[j], k, problem.symmetric), copy.inverse(k, j));
        }
      }
      sums.sensitivity = group.sum(sums.sensitivity, scratch.sums[0]);
      sums.trace = group.sum(sums.trace, scratch.sums[1]);
      sums.explains_product = group.any(sums.explains_product, scratch.votes);
      after = problem.verdict_of_sums(sums, before);
    }
    if (team.rank() != 0) return;
    copy.findings->verdict = after.verdict;
    copy.findings->repeats = problem.must_repeat(before, after);
  }
};

/// Scales the stored results back, and reports on them.
template <class Real, int Panel>
struct GaussJordanConclusion {
  GaussJordanCopies<Real, Panel> copies;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const MatrixThreads<Team, 0> group(team);
    const GaussJordan<Real>& problem = copies.problem;
    const auto copy = copies[team.index()];
    const int n = copy.item.size;
    auto [verdict, largest_in, largest_out, scaled, repeats] = *copy.findings;
    verdict = problem.check_range(verdict, n, largest_out);
    for (int k = team.rank(); problem.row_order != nullptr && k < n; k += team.size()) {
      problem.row_order[copy.item.rows_before + k] = verdict.failed() ? k : copy.order[k];
    }
    if (scaled && !verdict.failed()) {
      auto& slot = group.template scratch<std::uint32_t>();
      if (team.rank() == 0) slot = 0;
      team.barrier();
      largest_out = group.largest(problem.unscale(copy.item, copy.scaling, group.slice()), slot);
      verdict = problem.check_range(verdict, n, largest_out);
    }
    if (team.rank() == 0) problem.report(copy.item, verdict, largest_in, largest_out);
    if (verdict.failed()) fill_nan(problem.out[copy.item], n, group.slice());
  }
};

}  // namespace isokern::linalg::detail
