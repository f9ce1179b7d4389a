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

#include "pivots.hpp"

namespace isokern::linalg::detail {

template <class Real>
struct GaussJordan {
  Operand<const Real> in;
  Operand<Real> out;
  Status* status;
  Real* condition = nullptr;
  int* row_order = nullptr;
  bool symmetric = false;
  bool factor_only = false;

  /// Adds to the verdict on the pivots what the largest magnitudes of input and output show.
  [[nodiscard]] ISOKERN_INLINE Status judge(Status pivots, int n, std::uint32_t largest_in,
                                            std::uint32_t largest_out) const {
    if (pivots.failed() || factor_only) return pivots;
    if (!is_finite(from_magnitude<Real>(largest_out))) return {Outcome::not_finite, n};
    const bool trusted =
        estimate(n, largest_in, largest_out) * std::numeric_limits<Real>::epsilon() <= 1;
    return {trusted ? Outcome::ok : Outcome::nearly_singular, 0};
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

template <class Real>
ISOKERN_INLINE Real average(Real x, Real y) {
  return Real{0.5} * x + Real{0.5} * y;
}

}  // namespace isokern::linalg::detail
