#pragma once

// When a result is to be trusted.
//
// A matrix's sensitivity is the sum of |A(i, j)| |X(j, i)|, where X is its inverse: the most that
// rounding its entries can change its determinant, in units of epsilon. Scaling rows or columns
// does not change it. A matrix that is singular but for rounding has about 1 / epsilon or more.
//
// The exception is a matrix whose zeros make it singular: rounding its entries leaves it so, but
// elimination fills the zeros in. The same terms with their signs add up to the trace of X A, which
// is then the rank in place of n. So that is checked too, if X is large enough to be such a result.
//
// The sensitivity judges the matrix. The errors of its elimination follow max|A| max|X| instead,
// which does depend on the units. If that is large, and no term of the sum comes near it, the units
// are to blame, and the matrix is eliminated again in better ones.

#include <isokern/linalg/detail/pivots.hpp>

namespace isokern::linalg::detail {

/// The sensitivity above which a matrix is nearly singular: 0.01 / epsilon to 32 rows, rising to
/// 0.12 / epsilon at 384, as the sum overstates the error of a large matrix more.
template <class Real>
ISOKERN_INLINE Real sensitivity_limit(int n) {
  return static_cast<Real>(max(32, min(n, 384))) * (Real{0.01} / 32 / epsilon<Real>);
}

/// Judges a sensitivity, or an estimate of it, which may have overflowed.
template <class Real, class Wide>
ISOKERN_INLINE Status sensitivity_status(Wide sensitivity, int n) {
  return {sensitivity <= sensitivity_limit<Real>(n) ? Outcome::ok : Outcome::nearly_singular, 0};
}

/// Up to this max|A| max|X|, the units cannot have cost much.
template <class Real>
inline constexpr Real harmless_spread = sizeof(Real) == 4 ? 0x1p10 : 0x1p16;

/// The same for the largest entry over each pivot of LU factors; less, as pivots can compound.
template <class Real>
inline constexpr Real harmless_pivot_spread = sizeof(Real) == 4 ? 0x1p7 : 0x1p12;

/// Whether the sums need not be taken. `bound` must be above both the sensitivity and
/// n max|A| max|X|. Any such bound leads to the same verdict, so each schedule uses the one that
/// costs it least. `T` is a number or a vector.
template <class Real, class T>
ISOKERN_INLINE auto proves_insensitive(T bound, int n) {
  return bound < Real{0.5} * sensitivity_limit<Real>(n);
}

/// The sums over A(i, j) X(j, i), as integers, which add up to the same in any order.
template <class Real>
struct InverseSums {
  static constexpr std::uint32_t limit = 0xffffffffU;

  int n;
  Real largest_product;           ///< max|A| max|X|.
  Real coarseness;                ///< The uncertainty of A's entries, in units of epsilon.
  std::uint64_t sensitivity = 0;  ///< In 2^-32 of its limit.
  std::uint64_t trace = 0;        ///< In 2^-40, and modulo 2^24.
  bool explains_product = false;  ///< Whether a term comes near `largest_product`.

  ISOKERN_INLINE void add(Real a, Real x) {
    Real term = rounded_product(a, x);
    const Real part = abs(term) * (Real{0x1p32} * coarseness / sensitivity_limit<Real>(n));
    explains_product |= 32 * abs(term) > largest_product;
    const bool within = part < Real{0x1p32};
    sensitivity += within ? static_cast<std::uint32_t>(part) : limit;
    // Adding 1.5 x 2^76 rounds to a multiple of 2^24. A float within the limit is below that.
    if constexpr (sizeof(Real) == 8) term -= (term + 0x1.8p76) - 0x1.8p76;
    trace += static_cast<std::uint64_t>(static_cast<std::int64_t>(within ? term * Real{0x1p39} : 0))
             << 1;
  }

  /// For the complete sums.
  [[nodiscard]] ISOKERN_INLINE Status status() const {
    const auto excess = static_cast<std::int64_t>(trace - (static_cast<std::uint64_t>(n) << 40));
    const Real residual = abs(static_cast<Real>(excess)) * Real{0x1p-40};
    const bool lost_rank = largest_product * static_cast<Real>(n) > sensitivity_limit<Real>(n) &&
                           residual > sensitivity_limit<Real>(n) * epsilon<Real>;
    return {sensitivity >= limit || lost_rank ? Outcome::nearly_singular : Outcome::ok, 0};
  }
};

/// How far a pivot may outgrow its column. Errors grow with it; ordinary matrices stay below about
/// n.
template <class Real>
ISOKERN_INLINE Real growth_limit(int n) {
  return static_cast<Real>((sizeof(Real) == 4 ? 32 : 1024) * n);
}

/// Whether the pivot of column k exceeds that limit for every entry of that column of `a`. The
/// entry in the pivot's own row, where the search starts, nearly always ends it.
template <class Real>
ISOKERN_INLINE bool has_run_away(Real pivot, const Matrix<const Real>& a, int n, int row, int k) {
  int i = row;
  ISOKERN_NO_UNROLL
  while (abs(a(i, k)) * growth_limit<Real>(n) < abs(pivot)) {
    i = i + 1 < n ? i + 1 : 0;
    if (i == row) return true;
  }
  return false;
}

/// LU factors have no inverse to sum over, so two probes ride along with their elimination, as in
/// LINPACK's condition estimator. Step k adds 1 or -1 to what its row has gathered, which gives
/// q(k), and to what its column has, which gives g(k). Then, with r = 1 / U(k, k),
///   row i > k gathers     fma(-L(i, k), q(k), .)
///   column j > k gathers  fma(-U(k, j), g(k) * r, .)
/// This is that entry. `T` is a number or a vector.
template <class Real, class T>
ISOKERN_INLINE T lu_probe(T gathered) {
  const T one = T{} + Real{1};
  return gathered + (gathered < 0 ? -one : one);
}

/// A probe may understate the sensitivity by this much, where it gets signs wrong.
inline constexpr int probe_margin = 64;

/// Whether step k leaves the units beyond doubt: its pivot is not small for the largest entry,
/// `bound`, and q(k) shows that the multipliers cannot make a column run away. All are magnitudes.
template <class Real, class T>
ISOKERN_INLINE auto step_trusts_units(T pivot, T q, T bound, int n) {
  return (pivot * harmless_pivot_spread<Real> >= bound) & (q <= growth_limit<Real>(n));
}

/// Whether its term of the sensitivity, max|A| q(k) g(k) / U(k, k), is surely harmless. In uneven
/// units this overstates the term, so a matrix that fails goes on to lu_sensitivity.hpp.
template <class Real, class T>
ISOKERN_INLINE auto step_is_insensitive(T pivot, T q, T g, T bound, int n) {
  return q * g * bound < pivot * (sensitivity_limit<Real>(n) / probe_margin);
}

}  // namespace isokern::linalg::detail
