#pragma once

// B + diag c = L D L', for the Gaussian forms and for factors. Every schedule does exactly this.
//
// Step k has r = 1 / w(k, k), and for i >= j > k
//   w(i, j) = fma(w(i, k), -w(j, k) * r, w(i, j))
// so that W = L D. The vectors a and d ride along as rows n and n + 1. Column n starts as (e, 0),
// and ends as the variance and minus the mean.

#include "pivots.hpp"

namespace isokern::linalg::detail {

template <class Real>
ISOKERN_INLINE Real entry_or_zero(const Real* vector, std::int64_t i) {
  return vector != nullptr ? vector[i] : Real{0};
}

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

  /// Entry (i, j) of the input, for j < n and j <= i <= n + 1.
  [[nodiscard]] ISOKERN_INLINE Real input(const Item& item, const Matrix<const Real>& matrix, int i,
                                          int j) const {
    if (i >= item.size) return entry_or_zero(i == item.size ? a : d, item.rows_before + j);
    return i == j ? matrix(i, j) + entry_or_zero(c, item.rows_before + j) : matrix(i, j);
  }

  /// Stores the results, given the two entries of column n.
  ISOKERN_INLINE void report(const Item& item, Status verdict, Real row_a, Real row_d) const {
    if (!verdict.failed() && !(is_finite(row_a) && is_finite(row_d))) {
      verdict = {Outcome::not_finite, item.size};
    }
    status[item.index] = verdict;
    const Real nan = canonical_nan<Real>();
    if (mean != nullptr) mean[item.index] = verdict.failed() ? nan : result(-row_d);
    if (variance != nullptr) variance[item.index] = verdict.failed() ? nan : result(row_a);
  }

  /// Stores entry (i, k) of W, for i >= k, as entries of both L and U.
  ISOKERN_INLINE static void store_factor(const Matrix<Real>& lu, int i, int k, Real w, Real r) {
    if (i != k) lu(i, k) = result(w * r);
    lu(k, i) = result(w);
  }

  ISOKERN_INLINE void store_row_order(const Item& item, Share share) const {
    for (int i = share.rank; i < item.size; i += share.count) row_order[item.rows_before + i] = i;
  }

  /// For schedules that keep W in memory, with each step's r in row n + 2.
  ISOKERN_INLINE void store_factors(const Item& item, const Matrix<Real>& w, Status verdict,
                                    Share share = {}) const {
    if (factors.data == nullptr) return;
    const int n = item.size;
    const Matrix<Real> lu = factors[item];
    store_row_order(item, share);
    if (verdict.failed()) return fill_nan(lu, n, share);
    for (int k = 0; k < n; ++k) {
      for (int i = k + share.rank; i < n; i += share.count) {
        store_factor(lu, i, k, w(i, k), w(n + 2, k));
      }
    }
  }
};

}  // namespace isokern::linalg::detail
