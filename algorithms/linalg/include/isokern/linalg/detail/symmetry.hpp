#pragma once

// How far the two triangles of a matrix differ. Schedules compare them exactly as they load them,
// and come here only if they differ.

#include <isokern/linalg/detail/pivots.hpp>

namespace isokern::linalg::detail {

/// The asymmetry of A = `b` + diag `c` is the largest difference of entries (i, j) and (j, i), over
/// sqrt|A(i, i) A(j, j)|. It is kept as a `magnitude`.
struct Asymmetry {
  std::uint32_t size = 0;

  /// Takes in the pair with i > j. What is not finite in the lower triangle passes
  /// here, and is reported by the elimination.
  template <class Real>
  ISOKERN_INLINE void add(const Matrix<const Real>& b, const OptionalVector<Real>& c, int i,
                          int j) {
    const Real lower = b(i, j);
    const Real upper = b(j, i);
    if (lower == upper || !is_finite(lower)) return;
    if (!is_finite(upper)) size = magnitude(infinity<Real>());
    const Real difference = abs(lower - upper);
    // No entry of a positive definite matrix exceeds that root, so most pairs need none.
    const std::uint32_t most = min(magnitude(difference / lower), magnitude(Real{1}));
    if (most <= size) return;
    const Real root = sqrt(abs(b(i, i) + c[i])) * sqrt(abs(b(j, j) + c[j]));
    if (is_finite(root)) size = max(size, min(most, magnitude(difference / root)));
  }

  /// The verdict from which a matrix's elimination starts.
  template <class Real>
  [[nodiscard]] ISOKERN_INLINE Status status() const {
    constexpr Real tolerance = sizeof(Real) == 4 ? 1e-5 : 1e-6;
    if (size <= magnitude(tolerance)) return {};
    return {size <= magnitude(Real{1}) ? Outcome::not_symmetric : Outcome::not_finite, 0};
  }

  /// How well the entries are known, in units of epsilon. It multiplies the sensitivity.
  template <class Real>
  [[nodiscard]] ISOKERN_INLINE Real coarseness() const {
    return max(Real{1}, from_magnitude<Real>(size) * (Real{0.5} / epsilon<Real>));
  }
};

/// That of this slice's pairs.
template <class Real>
ISOKERN_INLINE Asymmetry asymmetry_of(const Matrix<const Real>& b, const OptionalVector<Real>& c,
                                      int n, LoopSlice slice = {}) {
  Asymmetry asymmetry;
  ISOKERN_NO_UNROLL
  for (int j = 0; j < n; ++j) {
    ISOKERN_NO_UNROLL
    for (int i = j + 1 + slice.rank; i < n; i += slice.count) asymmetry.add(b, c, i, j);
  }
  return asymmetry;
}

}  // namespace isokern::linalg::detail
