#pragma once

// A batch to eliminate, as every schedule gets it. No Kokkos here.

#include <isokern/linalg/detail/gauss_jordan.hpp>
#include <isokern/linalg/detail/ldl.hpp>

namespace isokern::linalg::detail {

/// `Matrices` says where they are, as Operand does.
template <class Real, template <class> class Matrices = Operand>
struct GaussJordan : GaussJordanRules<Real> {
  Matrices<const Real> in;
  Matrices<Real> out;
  Status* status;
  Real* condition = nullptr;
  int* row_order = nullptr;  ///< Optional for an inverse.

  /// The matrix that is eliminated. It is there until the results are stored.
  [[nodiscard]] ISOKERN_INLINE Matrix<const Real> source(const Item& item, bool scaled) const {
    return scaled ? out[item].read_only() : in[item];
  }

  /// Scales the stored results back, and returns a magnitude for check_range.
  [[nodiscard]] ISOKERN_INLINE std::uint32_t unscale(const Item& item, const Scaling& scaling,
                                                     LoopSlice slice = {}) const {
    return this->factor_only
               ? unscale_factors(out[item], row_order + item.rows_before, scaling, slice)
               : unscale_inverse(out[item], scaling, slice);
  }

  ISOKERN_INLINE void report(const Item& item, Status verdict, std::uint32_t largest_in,
                             std::uint32_t largest_out) const {
    status[item.index] = verdict;
    if (condition == nullptr) return;
    condition[item.index] = verdict.failed() ? canonical_nan<Real>()
                                             : this->estimate(item.size, largest_in, largest_out);
  }
};

/// Any pointer but `status` may be null.
template <class Real>
struct Ldl {
  Operand<const Real> b;
  Status* status;
  OptionalVectors<Real> a = {};
  OptionalVectors<Real> c = {};
  OptionalVectors<Real> d = {};
  const Real* e = nullptr;
  Real* mean = nullptr;
  Real* variance = nullptr;
  Operand<Real> factors = {};
  int* row_order = nullptr;
  bool checks_symmetry = false;

  /// Entry (i, j) of the input, for j < n and j <= i <= n + 1.
  [[nodiscard]] ISOKERN_INLINE Real input(const Item& item, const Matrix<const Real>& matrix, int i,
                                          int j) const {
    if (i >= item.size) return i == item.size ? a[item][j] : d[item][j];
    return i == j ? matrix(i, j) + c[item][j] : matrix(i, j);
  }

  ISOKERN_INLINE static Status first_failure(Asymmetry asymmetry, Status pivots) {
    const Status triangles = asymmetry.status<Real>();
    return triangles.failed() ? triangles : pivots;
  }

  /// Stores the results, given the first failure.
  ISOKERN_INLINE void report(const Item& item, Status verdict, Asymmetry asymmetry,
                             const Corner<Real>& corner) const {
    report(item, forms_of(item.size, verdict, asymmetry, corner));
  }
  ISOKERN_INLINE void report(const Item& item, const Forms<Real>& forms) const {
    status[item.index] = forms.status;
    if (mean != nullptr) mean[item.index] = forms.mean;
    if (variance != nullptr) variance[item.index] = forms.variance;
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
  ISOKERN_INLINE void store_factors(const Item& item, const Matrix<Real>& w, Status verdict) const {
    if (factors.data == nullptr) return;
    const int n = item.size;
    const Matrix<Real> lu = factors[item];
    store_row_order(item, {});
    if (verdict.failed()) return fill_nan(lu, n);
    for (int k = 0; k < n; ++k) {
      for (int i = k; i < n; ++i) store_factor(lu, i, k, w(i, k), w(n + row_of_r, k));
    }
  }
};

}  // namespace isokern::linalg::detail
