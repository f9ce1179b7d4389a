#pragma once

// Comparing the triangles of matrices in SIMD vectors.

#include <cstring>
#include <isokern/linalg/detail/symmetry.hpp>

#include "shuffles.hpp"
#include "vector_loops.hpp"

namespace isokern::linalg::detail::cpu {

/// The lanes whose matrix is not exactly its own transpose.
template <class Real>
Integers<Real> lanes_that_differ(const Matrix<Vector<Real>>& a, int n) {
  Integers<Real> differ = {};
  for (int j = 0; j < n; ++j) {
    for (int i = j + 1; i < n; ++i) differ |= a(i, j) != a(j, i);
  }
  return differ;
}

/// As asymmetry_of, for a matrix at least as large as a vector.
template <class Real>
Asymmetry asymmetry_by_blocks(const Matrix<const Real>& b, const OptionalVector<Real>& c, int n) {
  if (min(b.row_step, b.column_step) != 1) return asymmetry_of(b, c, n);
  constexpr int lanes = width<Real>;
  const std::ptrdiff_t step = max(b.row_step, b.column_step);
  Integers<Real> differ = {};
  for (int left = 0; left < n; left += lanes) {
    const int j = min(left, n - lanes);
    for (int top = left; top < n; top += lanes) {
      const int i = min(top, n - lanes);
      Vector<Real> block[lanes];
      ISOKERN_UNROLL
      for (int s = 0; s < lanes; ++s) {
        std::memcpy(block + s, b.data + (j + s) * step + i, sizeof(block[0]));
      }
      transpose(block);
      ISOKERN_UNROLL
      for (int s = 0; s < lanes; ++s) {
        Vector<Real> mirror;
        std::memcpy(&mirror, b.data + (i + s) * step + j, sizeof(mirror));
        differ |= block[s] != mirror;
      }
    }
  }
  return any_lane(differ) ? asymmetry_of(b, c, n) : Asymmetry{};
}

}  // namespace isokern::linalg::detail::cpu
