#pragma once

// B + diag c = L D L', for the Gaussian forms and for factors. Every schedule does exactly this.
//
// Step k has r = 1 / w(k, k), and for i >= j > k
//   w(i, j) = fma(w(i, k), -w(j, k) * r, w(i, j))
// so that W = L D. The vectors a and d ride along as rows n and n + 1. Column n starts as (e, 0),
// and ends as the variance and minus the mean.
//
// A probe g rides along as row n + 2. Entry k of g is about the root of the diagonal entry, with
// the sign that makes step k's term of g' (B + diag c)^-1 g larger, as in LINPACK's condition
// estimator. The largest term stands for the sensitivity of trust.hpp, and scaling does not change
// it either. It is at least each diagonal entry over its pivot. The sum of the terms would
// overstate the sensitivity of a banded matrix by up to n.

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
};

/// Any pointer but `status` may be null.
template <class Real>
struct Ldl {
  Operand<const Real> b;
  Status* status;
  const Real* a = nullptr;
  const Real* c = nullptr;
  const Real* d = nullptr;
  const Real* e = nullptr;
  Real* mean = nullptr;
  Real* variance = nullptr;
  Operand<Real> factors = {};
  int* row_order = nullptr;
  bool checks_symmetry = false;

  /// The matrix's part of `c`, or null.
  [[nodiscard]] ISOKERN_INLINE const Real* c_of(const Item& item) const {
    return c != nullptr ? c + item.rows_before : nullptr;
  }

  /// Entry (i, j) of the input, for j < n and j <= i <= n + 1.
  [[nodiscard]] ISOKERN_INLINE Real input(const Item& item, const Matrix<const Real>& matrix, int i,
                                          int j) const {
    if (i >= item.size) return entry_or_zero(i == item.size ? a : d, item.rows_before + j);
    return i == j ? matrix(i, j) + entry_or_zero(c, item.rows_before + j) : matrix(i, j);
  }

  ISOKERN_INLINE static Status first_failure(Asymmetry asymmetry, Status pivots) {
    const Status triangles = asymmetry.status<Real>();
    return triangles.failed() ? triangles : pivots;
  }

  /// Stores the results, given the first failure.
  ISOKERN_INLINE void report(const Item& item, Status verdict, Asymmetry asymmetry,
                             const Corner<Real>& corner) const {
    if (!verdict.failed()) {
      verdict =
          is_finite(corner.a) && is_finite(corner.d)
              ? sensitivity_status<Real>(-corner.probe * asymmetry.coarseness<Real>(), item.size)
              : Status{Outcome::not_finite, item.size};
    }
    status[item.index] = verdict;
    const Real nan = canonical_nan<Real>();
    if (mean != nullptr) mean[item.index] = verdict.failed() ? nan : result(-corner.d);
    if (variance != nullptr) variance[item.index] = verdict.failed() ? nan : result(corner.a);
  }

  /// Stores entry (i, k) of W, for i >= k, as entries of both L and U.
  ISOKERN_INLINE static void store_factor(const Matrix<Real>& lu, int i, int k, Real w, Real r) {
    if (i != k) lu(i, k) = result(w * r);
    lu(k, i) = result(w);
  }

  ISOKERN_INLINE void store_row_order(const Item& item, LoopSlice slice) const {
    for (int i = slice.rank; i < item.size; i += slice.count) row_order[item.rows_before + i] = i;
  }

  /// For schedules that keep W in memory.
  ISOKERN_INLINE void store_factors(const Item& item, const Matrix<Real>& w, Status verdict,
                                    LoopSlice slice = {}) const {
    if (factors.data == nullptr) return;
    const int n = item.size;
    const Matrix<Real> lu = factors[item];
    store_row_order(item, slice);
    if (verdict.failed()) return fill_nan(lu, n, slice);
    for (int k = 0; k < n; ++k) {
      for (int i = k + slice.rank; i < n; i += slice.count) {
        store_factor(lu, i, k, w(i, k), w(n + row_of_r, k));
      }
    }
  }
};

}  // namespace isokern::linalg::detail
