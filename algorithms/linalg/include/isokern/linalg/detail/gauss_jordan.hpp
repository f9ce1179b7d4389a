#pragma once

// Gauss-Jordan elimination, for inverses and LU factors: what every schedule decides, and how.
// plain_gauss_jordan.hpp puts it together.
//
// Step k picks the pivot row p(k) among those not yet used, and applies step.hpp with
// r(k) = 1 / a(p(k), k). Rows never move, and the inverse is X(k, p(j)) = r(k) a(p(k), j).
// For LU the columns before k are left alone, and row k of the factors is row p(k).
//
// A positive definite matrix has p(k) = k, and X is averaged with its transpose. Mirroring one
// triangle instead would multiply the residual by the condition number.
//
// A general matrix with a small row is first equilibrated into its output, which then serves as its
// input; the results are scaled back where they lie. Any other general matrix is eliminated as it
// is. If that casts doubt on its units, nothing is stored, and it starts again equilibrated.

#include <isokern/linalg/detail/equilibration.hpp>
#include <isokern/linalg/detail/step.hpp>
#include <isokern/linalg/detail/symmetry.hpp>
#include <isokern/linalg/detail/trust.hpp>

namespace isokern::linalg::detail {

/// What is known of a matrix before its first step.
struct InputSummary {
  std::uint32_t largest = 0;
  Asymmetry asymmetry = {};
  bool scaled = false;
};

/// What is known after its last.
struct Verdict {
  Status verdict = {};
  bool doubts_units = false;  ///< See trust.hpp.
};

/// What the probes of LU factors have shown so far.
struct Suspicions {
  bool of_units = false;
  bool of_sensitivity = false;

  /// Takes in a step, given its entries of lu_probe.
  template <class Real>
  ISOKERN_INLINE void add(Real pivot, Real q, Real g, Real bound, int n) {
    of_units |= !step_trusts_units<Real>(abs(pivot), abs(q), bound, n);
    of_sensitivity |= !step_is_insensitive<Real>(abs(pivot), abs(q), abs(g), bound, n);
  }

  /// Here nearly_singular is only a suspicion, which lu_sensitivity.hpp examines.
  [[nodiscard]] ISOKERN_INLINE Verdict verdict(Status steps) const {
    const bool suspect = of_sensitivity && steps.outcome == Outcome::ok;
    return {suspect ? Status{Outcome::nearly_singular, 0} : steps, of_units};
  }
};

template <class Real>
struct GaussJordanRules {
  bool symmetric = false;
  bool factor_only = false;
  bool checks_symmetry = false;

  /// Its largest entry, to within a factor of 2 and not below it, given the input's.
  ISOKERN_INLINE static Real source_bound(std::uint32_t largest_in, bool scaled) {
    return scaled ? 2 : from_magnitude<Real>(largest_in);
  }

  /// The verdict on step k, whose pivot was in `row`.
  ///
  /// Row k of an inverse times column k of `a` is 1, so that column has an entry of at least
  /// 1 / (n max|X|). That usually rules out growth with no look at `a`.
  [[nodiscard]] ISOKERN_INLINE Status step_status(const Matrix<const Real>& a, int n, int k,
                                                  int row, Real pivot,
                                                  std::uint32_t largest_out) const {
    Status verdict{};
    check_pivot(pivot, k, symmetric, verdict);
    if (symmetric || verdict.outcome != Outcome::ok) return verdict;
    const bool may_have_grown =
        factor_only || !(abs(pivot) * from_magnitude<Real>(largest_out) <= growth_limit<Real>(1));
    const bool ran_away = may_have_grown && has_run_away(pivot, a, n, row, k);
    return {ran_away ? Outcome::unstable : Outcome::ok, 0};
  }

  /// Adds to a verdict what the largest magnitude of the results shows.
  ISOKERN_INLINE static Status check_range(Status verdict, int n, std::uint32_t largest_out) {
    if (verdict.failed() || is_finite(from_magnitude<Real>(largest_out))) return verdict;
    return {Outcome::not_finite, n};
  }

  [[nodiscard]] ISOKERN_INLINE bool is_spread_out(const InputSummary& before, Real product) const {
    return !symmetric && !before.scaled && product > harmless_spread<Real>;
  }

  /// Whether the verdict awaits the InverseSums, given max|A| max|X| and a bound on the
  /// sensitivity.
  [[nodiscard]] ISOKERN_INLINE bool needs_sums(Status verdict, const InputSummary& before,
                                               Real product, Real bound, int n) const {
    return !factor_only && verdict.outcome == Outcome::ok &&
           (is_spread_out(before, product) ||
            !proves_insensitive<Real>(bound * before.asymmetry.coarseness<Real>(), n));
  }

  [[nodiscard]] ISOKERN_INLINE Verdict verdict_of_sums(const InverseSums<Real>& sums,
                                                       const InputSummary& before) const {
    return {sums.status(), is_spread_out(before, sums.largest_product) && !sums.explains_product};
  }

  /// Whether the matrix must start again, equilibrated. Bad units can also round a pivot to zero.
  [[nodiscard]] ISOKERN_INLINE bool must_repeat(const InputSummary& before, Verdict after) const {
    if (symmetric || before.scaled || !is_normal<Real>(before.largest)) return false;
    const Outcome outcome = after.verdict.outcome;
    return outcome == Outcome::singular ||
           (after.doubts_units && (outcome == Outcome::ok || outcome == Outcome::nearly_singular));
  }

  ISOKERN_INLINE static Real estimate(int n, std::uint32_t largest_in, std::uint32_t largest_out) {
    return from_magnitude<Real>(largest_in) * from_magnitude<Real>(largest_out) *
           static_cast<Real>(n);
  }
};

/// Runs lu_probe over factors in memory, whose rows are not yet in `order`. `gathered` has room for
/// 2 n numbers.
template <class Real, class Threads>
ISOKERN_INLINE Suspicions probe_factors(const Matrix<Real>& a, const int* order, int n, Real bound,
                                        Real* gathered, const Threads& threads) {
  Real* const by_row = gathered;
  Real* const by_column = gathered + n;
  threads.for_each(2 * n, [&](int s) { gathered[s] = 0; });
  Suspicions found;
  for (int k = 0; k < n; ++k) {
    const int row = order[k];
    const Real pivot = a(row, k);
    const Real r = 1 / pivot;
    threads.barrier();
    const Real q = lu_probe<Real>(by_row[k]);
    const Real g = lu_probe<Real>(by_column[k]);
    found.add(pivot, q, g, bound, n);
    threads.for_each(n - k - 1, [&](int later) {
      const int s = k + 1 + later;
      const Real of_row = fma(-a(order[s], k), q, by_row[s]);
      by_column[s] = fma(-a(row, s), g * r, by_column[s]);
      by_row[s] = of_row;
    });
  }
  return found;
}

template <class Real>
ISOKERN_INLINE Real average(Real x, Real y) {
  return rounded_product(Real{0.5}, x) + rounded_product(Real{0.5}, y);
}

}  // namespace isokern::linalg::detail
