#pragma once

// Gauss-Jordan elimination, for inverses and LU factors. Every schedule does exactly this.
//
// Step k picks the pivot row p among those not yet used, and r = 1 / a(p, k). Rows never move.
//   m(i)    = -a(i, k) * r, and m(p) = 0
//   a(i, j) = fma(m(i), a(p, j), a(i, j))   for j != k
//   a(i, k) = m(i), and a(p, k) = 1
// With p(k) and r(k) those of step k, the inverse is X(k, p(j)) = r(k) * a(p(k), j).
//
// For LU, used rows have m = 0 and keep a(i, k), the others set a(i, k) = -m(i), and columns before
// k are left alone. Row k of the factors is then row p(k).
//
// A positive definite matrix has p(k) = k, and X is averaged with its transpose. Mirroring one
// triangle instead would multiply the residual by the condition number.
//
// A general matrix with a small row is first equilibrated into its output, which then serves as its
// input; the results are scaled back where they lie. Any other general matrix is eliminated as it
// is. If that casts doubt on its units, nothing is stored, and it starts again equilibrated.

#include <isokern/linalg/detail/equilibration.hpp>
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

  /// Here nearly_singular is only a suspicion, which ClearSuspects examines.
  [[nodiscard]] ISOKERN_INLINE Verdict verdict(Status steps) const {
    const bool suspect = of_sensitivity && steps.outcome == Outcome::ok;
    return {suspect ? Status{Outcome::nearly_singular, 0} : steps, of_units};
  }
};

template <class Real>
struct GaussJordan {
  Operand<const Real> in;
  Operand<Real> out;
  Status* status;
  Real* condition = nullptr;
  int* row_order = nullptr;  ///< Optional for an inverse.
  bool symmetric = false;
  bool factor_only = false;
  bool checks_symmetry = false;

  /// The matrix that is eliminated. It is there until the results are stored.
  [[nodiscard]] ISOKERN_INLINE Matrix<const Real> source(const Item& item, bool scaled) const {
    return scaled ? out[item].read_only() : in[item];
  }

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

  /// Scales the stored results back, and returns a magnitude for check_range.
  [[nodiscard]] ISOKERN_INLINE std::uint32_t unscale(const Item& item, const Scaling& scaling,
                                                     LoopSlice slice = {}) const {
    return factor_only ? unscale_factors(out[item], row_order + item.rows_before, scaling, slice)
                       : unscale_inverse(out[item], scaling, slice);
  }

  ISOKERN_INLINE void report(const Item& item, Status verdict, std::uint32_t largest_in,
                             std::uint32_t largest_out) const {
    status[item.index] = verdict;
    if (condition == nullptr) return;
    condition[item.index] =
        verdict.failed() ? canonical_nan<Real>() : estimate(item.size, largest_in, largest_out);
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
  const LoopSlice slice = threads.slice();
  Real* const by_row = gathered;
  Real* const by_column = gathered + n;
  for (int s = slice.rank; s < 2 * n; s += slice.count) gathered[s] = 0;
  Suspicions found;
  for (int k = 0; k < n; ++k) {
    const int row = order[k];
    const Real pivot = a(row, k);
    const Real r = 1 / pivot;
    threads.barrier();
    const Real q = lu_probe<Real>(by_row[k]);
    const Real g = lu_probe<Real>(by_column[k]);
    found.add(pivot, q, g, bound, n);
    for (int s = k + 1 + slice.rank; s < n; s += slice.count) {
      const Real of_row = fma(-a(order[s], k), q, by_row[s]);
      by_column[s] = fma(-a(row, s), g * r, by_column[s]);
      by_row[s] = of_row;
    }
  }
  return found;
}

template <class Real>
ISOKERN_INLINE Real average(Real x, Real y) {
  return Real{0.5} * x + Real{0.5} * y;
}

}  // namespace isokern::linalg::detail
