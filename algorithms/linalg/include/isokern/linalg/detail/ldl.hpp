#pragma once

// B + diag c = L D L', for the Gaussian forms and for factors. plain_ldl.hpp puts it together.
//
// Step k has r = 1 / w(k, k), and applies step.hpp to each w(i, j) with i >= j > k. The multiplier
// is that of w(j, k), and w(i, k) stands for the pivot's row, so that
// W = L D. The vectors a and d ride along as rows n and n + 1. Column n starts as (e, 0),
// and ends as the variance and minus the mean.
//
// A probe g rides along as row n + 2. Entry k of g is about the root of the diagonal entry, with
// the sign that makes step k's term of g' (B + diag c)^-1 g larger, as in LINPACK's condition
// estimator. The largest term stands for the sensitivity of trust.hpp, and scaling does not change
// it either. It is at least each diagonal entry over its pivot. The sum of the terms would
// overstate the sensitivity of a banded matrix by up to n.

#include <isokern/linalg/detail/step.hpp>
#include <isokern/linalg/detail/symmetry.hpp>
#include <isokern/linalg/detail/trust.hpp>

namespace isokern::linalg::detail {

/// The rows of W below those of the matrix, counted from n. The last holds each step's r.
inline constexpr int row_of_a = 0;
inline constexpr int row_of_d = 1;
inline constexpr int row_of_probe = 2;
inline constexpr int riding_rows = 3;
inline constexpr int row_of_r = 3;

/// The size of the probe's entry: the root of `diagonal` within 7%, by halving its exponent.
template <class Real>
ISOKERN_INLINE Real probe_size(Real diagonal) {
  return from_magnitude<Real>((magnitude(diagonal) >> 1) + (magnitude(Real{1}) >> 1));
}

/// The probe's entry of W, from the updates that it has gathered. Adding 0 first drops the sign of
/// a zero, in which schedules differ.
template <class Real>
ISOKERN_INLINE Real probe_entry(Real gathered, Real size) {
  const Real sum = gathered + Real{0};
  return sum + from_magnitude<Real>(leading_bits(size) | (leading_bits(sum) & 0x80000000U));
}

/// Takes a step's term into the probe's corner. `T` is a number or a vector.
template <class T>
ISOKERN_INLINE T with_probe_term(T corner, T probe, T r) {
  const T term = probe * (-probe * r);
  return term < corner ? term : corner;
}

/// Column n of W.
template <class T>
struct Corner {
  T a;
  T d;
  T probe;  ///< Minus the largest term.

  /// After a step, given its entries of the riding rows.
  [[nodiscard]] ISOKERN_INLINE Corner after_step(T of_a, T of_d, T of_probe, T r) const {
    const T m = multiplier_of(of_a, r);
    return {eliminated(a, m, of_a), eliminated(d, m, of_d), with_probe_term(probe, of_probe, r)};
  }
};

/// That of a finished W in memory.
template <class T>
ISOKERN_INLINE Corner<T> find_corner(const Matrix<T>& w, int n, T e) {
  Corner<T> corner{e, {}, {}};
  for (int k = 0; k < n; ++k) {
    const T* riders = &w(n, k);
    corner = corner.after_step(riders[row_of_a], riders[row_of_d], riders[row_of_probe],
                               riders[row_of_r]);
  }
  return corner;
}

/// The first failure, which is `verdict` if that is one.
template <class Real>
ISOKERN_INLINE Status check_pivots(const Matrix<Real>& w, int n, Status verdict) {
  for (int k = 0; k < n; ++k) check_pivot(w(k, k), k, true, verdict);
  return verdict;
}

/// The results for a matrix of `n` rows, given its first failure.
template <class Real>
ISOKERN_INLINE Forms<Real> forms_of(int n, Status verdict, Asymmetry asymmetry,
                                    const Corner<Real>& corner) {
  if (!verdict.failed()) {
    verdict = is_finite(corner.a) && is_finite(corner.d)
                  ? sensitivity_status<Real>(-corner.probe * asymmetry.coarseness<Real>(), n)
                  : Status{Outcome::not_finite, n};
  }
  const Real nan = canonical_nan<Real>();
  return {verdict.failed() ? nan : result(-corner.d), verdict.failed() ? nan : result(corner.a),
          verdict};
}

/// Entry (i, j) of the LU factors, from a finished W in memory.
template <class Real>
ISOKERN_INLINE Real factor_entry(const Matrix<Real>& w, int n, int i, int j) {
  return i > j ? result(w(i, j) * w(n + row_of_r, j)) : result(w(j, i));
}

}  // namespace isokern::linalg::detail
