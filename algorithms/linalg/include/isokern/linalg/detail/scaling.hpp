#pragma once

// Scaling a matrix by powers of two, which rounds nothing, and scaling its results back.

#include <isokern/linalg/detail/pivots.hpp>

namespace isokern::linalg::detail {

/// Where the exponent starts in a `magnitude`.
template <class Real>
inline constexpr int exponent_shift = sizeof(Real) == 4 ? 23 : 20;
template <class Real>
inline constexpr int exponent_bias = std::numeric_limits<Real>::max_exponent - 1;

/// Whether a row's largest magnitude is so far below its matrix's that the matrix must be scaled.
/// `Bits` is an integer or a vector of them.
template <class Real, class Bits>
ISOKERN_INLINE auto is_small_row(Bits largest_in_row, Bits largest) {
  constexpr int most_bits_lost = (sizeof(Real) == 4 ? 8 : 10) << exponent_shift<Real>;
  constexpr int of_infinity = (2 * exponent_bias<Real> + 1) << exponent_shift<Real>;
  return (largest_in_row != 0) & (largest > largest_in_row) &
         (largest - largest_in_row > most_bits_lost) & (largest < of_infinity);
}

/// x 2^exponent.
template <class Real>
ISOKERN_INLINE Real shifted(Real x, int exponent) {
  constexpr int most = exponent_bias<Real> - 1;
  exponent = max(-3 * most, min(exponent, 3 * most));  // Enough to cross the whole range.
  ISOKERN_NO_UNROLL
  while (exponent != 0) {
    const int part = max(-most, min(exponent, most));
    x = rounded_product(x,
                        from_magnitude<Real>((part + exponent_bias<Real>) << exponent_shift<Real>));
    exponent -= part;
  }
  return x;
}

/// The scaled matrix is A(i, j) 2^-(rows[i] + columns[j]).
struct Scaling {
  /// A matrix needs room for this many integers a row: its exponents, and the work to find them.
  static constexpr int room = 5;

  int* exponents;
  int n;

  [[nodiscard]] ISOKERN_INLINE int* rows() const { return exponents; }
  [[nodiscard]] ISOKERN_INLINE int* columns() const { return exponents + n; }
  [[nodiscard]] ISOKERN_INLINE int* spare(int k) const { return exponents + (2 + k) * n; }
};

/// Turns the scaled matrix's inverse into the matrix's own. Returns the slice's largest magnitude.
template <class Real>
ISOKERN_INLINE std::uint32_t unscale_inverse(const Matrix<Real>& x, const Scaling& scaling,
                                             LoopSlice slice) {
  std::uint32_t largest = 0;
  ISOKERN_NO_UNROLL
  for (int j = 0; j < scaling.n; ++j) {
    ISOKERN_NO_UNROLL
    for (int i = slice.rank; i < scaling.n; i += slice.count) {
      x(i, j) = result(shifted(x(i, j), -scaling.columns()[i] - scaling.rows()[j]));
      largest = max(largest, magnitude(x(i, j)));
    }
  }
  return largest;
}

/// The same for LU factors. Returns the magnitude of infinity if `Real` cannot hold them, else 0.
template <class Real>
ISOKERN_INLINE std::uint32_t unscale_factors(const Matrix<Real>& lu, const int* order,
                                             const Scaling& scaling, LoopSlice slice) {
  bool held = true;
  ISOKERN_NO_UNROLL
  for (int j = 0; j < scaling.n; ++j) {
    ISOKERN_NO_UNROLL
    for (int i = slice.rank; i < scaling.n; i += slice.count) {
      const int exponent =
          scaling.rows()[order[i]] + (i > j ? -scaling.rows()[order[j]] : scaling.columns()[j]);
      const Real before = lu(i, j);
      const Real after = lu(i, j) = result(shifted(before, exponent));
      held &= abs(shifted(after, -exponent) - before) <= epsilon<Real>;
      held &= i != j || abs(after) >= least_normal<Real>;
    }
  }
  return held ? 0 : magnitude(infinity<Real>());
}

}  // namespace isokern::linalg::detail
