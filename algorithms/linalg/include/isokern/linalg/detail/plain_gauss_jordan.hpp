#pragma once

// Gauss-Jordan elimination of one matrix by a team, in plain Kokkos.

#include <isokern/linalg/detail/gauss_jordan.hpp>
#include <isokern/linalg/detail/plain_loops.hpp>

namespace isokern::linalg::detail {

template <class Real>
class PlainGaussJordan {
 public:
  struct Findings {
    Status status;
    std::uint32_t largest_in;
    std::uint32_t largest_out;
  };

  ISOKERN_INLINE static constexpr std::size_t scratch_bytes(std::size_t n) {
    return 2 * scratch_size<Real>(n * n) + scratch_size<Real>(n) + scratch_size<Real>(2 * n) +
           2 * scratch_size<int>(n) + scratch_size<int>(Scaling::room * n) +
           scratch_size<std::uint64_t>(3);
  }

  ISOKERN_INLINE PlainGaussJordan(const GaussJordanRules<Real>& rules, int n, ScratchSpace& scratch)
      : rules_(rules),
        n_(n),
        matrix_(scratch.take<Real>(n, n)),
        a_(scratch.take<Real>(n, n)),
        pivots_(scratch.take<Real>(n)),
        lines_(scratch.take<Real>(n, 2)),
        order_(scratch.take<int>(n)),
        used_(scratch.take<int>(n)),
        scaling_{scratch.take<int>(Scaling::room * n).data(), n},
        totals_(scratch.take<std::uint64_t>(3)) {}

  /// Eliminates the matrix whose entries are `input(i, j)`. Afterwards `results` holds its inverse
  /// or its factors, and `row_order` the rows that held the pivots.
  template <class Team, class Input>
  ISOKERN_FUNCTION Findings run(const Team& team, const Input& input) const {
    InputSummary before = load(team, input);
    bool scales = !rules_.symmetric && has_small_row(team, matrix_of(matrix_), n_, before.largest);
    std::uint32_t largest_out = 0;
    Verdict after;
    do {
      if (scales) equilibrate(source(), matrix_of(matrix_), scaling_, TeamLoops<Team>{team});
      before.scaled = scales;
      largest_out = eliminate(team);
      after = decide(team, before, largest_out);
      scales = rules_.must_repeat(before, after);
    } while (scales);
    team.team_barrier();

    Status status = after.verdict;
    if (!status.failed()) put_in_order(team);
    if (!status.failed() && before.scaled) {
      largest_out = unscale(team);
      status = rules_.check_range(status, n_, largest_out);
    }
    if (status.failed()) {
      for_each_entry(team, n_, n_, [&](int i, int j) { matrix_(i, j) = canonical_nan<Real>(); });
    }
    if (after.verdict.failed()) TeamLoops<Team>{team}.for_each(n_, [&](int k) { order_(k) = k; });
    return {status, before.largest, largest_out};
  }

  [[nodiscard]] ISOKERN_INLINE Matrix<Real> results() const { return matrix_of(matrix_); }
  [[nodiscard]] ISOKERN_INLINE int row_order(int k) const { return order_(k); }

 private:
  [[nodiscard]] ISOKERN_INLINE Matrix<const Real> source() const {
    return matrix_of(matrix_).read_only();
  }

  template <class Team, class Input>
  ISOKERN_INLINE InputSummary load(const Team& team, const Input& input) const {
    const bool whole = !rules_.symmetric || rules_.checks_symmetry;
    for_each_entry(team, n_, n_, [&](int i, int j) {
      if (whole || i >= j) matrix_(i, j) = input(i, j);
    });
    InputSummary summary;
    if (rules_.checks_symmetry)
      summary.asymmetry = find_asymmetry<Team, Real>(team, source(), {}, n_);
    if (rules_.symmetric) {
      for_each_entry(team, n_, n_, [&](int i, int j) {
        if (i < j) matrix_(i, j) = matrix_(j, i);
      });
    }
    summary.largest = largest_of(team, n_, [&](int i) { return largest_in_row(source(), n_, i); });
    return summary;
  }

  /// All the steps, on a copy. Returns the largest magnitude of what they leave.
  template <class Team>
  ISOKERN_INLINE std::uint32_t eliminate(const Team& team) const {
    parallel_for(TeamVectorRange(team, n_), [&](int i) { used_(i) = 0; });
    for_each_entry(team, n_, n_, [&](int i, int j) { a_(i, j) = matrix_(i, j); });
    for (int k = 0; k < n_; ++k) step(team, k);
    return largest_of(team, n_, [&](int k) {
      const int i = order_(k);
      const Real scale = rules_.factor_only ? Real{1} : 1 / pivots_(k);
      for (int j = 0; j < n_; ++j) a_(i, j) = result(a_(i, j), scale);
      return largest_in_row(matrix_of(a_), n_, i);
    });
  }

  template <class Team>
  ISOKERN_INLINE void step(const Team& team, int k) const {
    const auto claim = [&](int i) { return used_(i) != 0 ? 0 : PivotKey::of(a_(i, k), i); };
    const int p = rules_.symmetric ? k : PivotKey::row(largest_of(team, n_, claim));
    const KernelView<Real*> pivot_row(&lines_(0, 0), n_);
    const KernelView<Real*> multipliers(&lines_(0, 1), n_);
    parallel_for(TeamVectorRange(team, n_), [&](int j) { pivot_row(j) = a_(p, j); });
    team.team_barrier();

    parallel_for(TeamVectorRange(team, n_), [&](int i) {
      if (i == p) {
        used_(p) = 1;
        order_(k) = p;
        pivots_(k) = pivot_row(k);
      }
      const auto own = step_in_pivot_column<Real>(rules_.factor_only, i == p, used_(i) != 0,
                                                  a_(i, k), 1 / pivot_row(k));
      a_(i, k) = own.entry;
      multipliers(i) = own.multiplier;
    });
    team.team_barrier();

    parallel_for(TeamThreadRange(team, rules_.factor_only ? k : 0, n_), [&](int j) {
      if (j == k) return;
      const Real of_pivot_row = pivot_row(j);
      parallel_for(ThreadVectorRange(team, n_),
                   [&](int i) { a_(i, j) = eliminated(a_(i, j), multipliers(i), of_pivot_row); });
    });
    team.team_barrier();
  }

  template <class Team>
  ISOKERN_INLINE Verdict decide(const Team& team, const InputSummary& before,
                                std::uint32_t largest_out) const {
    const std::uint32_t worst_step = largest_of(team, n_, [&](int k) {
      return precedence(rules_.step_status(source(), n_, k, order_(k), pivots_(k), largest_out));
    });
    const Status steps = worse(before.asymmetry.status<Real>(), from_precedence(worst_step));
    const Status status = rules_.check_range(steps, n_, largest_out);
    const Real bound = rules_.source_bound(before.largest, before.scaled);
    if (rules_.factor_only) {
      return probe_factors(matrix_of(a_), order_.data(), n_, bound, lines_.data(),
                           TeamLoops<Team>{team})
          .verdict(status);
    }
    const Real product = bound * from_magnitude<Real>(largest_out);
    if (!rules_.needs_sums(status, before, product, product * n_ * n_, n_)) return {status};
    return rules_.verdict_of_sums(
        sum_inverse(team, {n_, product, before.asymmetry.coarseness<Real>()}), before);
  }

  /// A single thread may keep the totals on its stack, where a GPU has no atomics.
  template <class Team>
  ISOKERN_INLINE void add_to_total(int which, std::uint64_t amount) const {
    if constexpr (std::is_same_v<Team, isokern::detail::SoleMember>) {
      totals_(which) += amount;
    } else {
      Kokkos::atomic_add(&totals_(which), amount);
    }
  }

  template <class Team>
  ISOKERN_INLINE InverseSums<Real> sum_inverse(const Team& team, InverseSums<Real> sums) const {
    const TeamLoops<Team> loops{team};
    loops.for_each(totals_.extent_int(0), [&](int s) { totals_(s) = 0; });
    loops.for_each(n_, [&](int k) {
      InverseSums<Real> of_row = sums;
      for (int j = 0; j < n_; ++j) of_row.add(matrix_(order_(j), k), a_(order_(k), j));
      add_to_total<Team>(0, of_row.sensitivity);
      add_to_total<Team>(1, of_row.trace);
      add_to_total<Team>(2, std::uint64_t{of_row.explains_product});
    });
    sums.sensitivity = totals_(0);
    sums.trace = totals_(1);
    sums.explains_product = totals_(2) != 0;
    team.team_barrier();
    return sums;
  }

  template <class Team>
  ISOKERN_INLINE void put_in_order(const Team& team) const {
    for_each_entry(team, n_, n_, [&](int k, int j) {
      const Real entry = a_(order_(k), j);
      matrix_(k, rules_.factor_only ? j : order_(j)) =
          rules_.symmetric && k != j ? average(entry, a_(j, k)) : entry;
    });
  }

  template <class Team>
  ISOKERN_INLINE std::uint32_t unscale(const Team& team) const {
    return largest_of(team, n_, [&](int i) {
      return rules_.factor_only ? unscale_factors(results(), order_.data(), scaling_, {i, n_})
                                : unscale_inverse(results(), scaling_, {i, n_});
    });
  }

  GaussJordanRules<Real> rules_;
  int n_;
  KernelView<Real**> matrix_;  ///< The input, perhaps scaled; at the end, the results.
  KernelView<Real**> a_;       ///< The working copy.
  KernelView<Real*> pivots_;   ///< By step.
  KernelView<Real**> lines_;   ///< Two vectors of working space.
  KernelView<int*> order_;     ///< By step.
  KernelView<int*> used_;      ///< By row.
  Scaling scaling_;
  KernelView<std::uint64_t*> totals_;
};

}  // namespace isokern::linalg::detail
