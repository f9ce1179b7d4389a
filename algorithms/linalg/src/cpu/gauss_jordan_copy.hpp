#pragma once

// What lanes and panels do to a working copy before and after the steps of elimination.

#include <algorithm>

#include "../problems.hpp"
#include "vector_loops.hpp"

namespace isokern::linalg::detail::cpu {

/// `a` is column-major.
template <class Real>
ISOKERN_INLINE void load(const Matrix<const Real>& in, int n, bool symmetric,
                         const Matrix<Real>& a) {
  for (int j = 0; j < n; ++j) {
    const int top = symmetric ? j : 0;
    for (int i = 0; i < top; ++i) a(i, j) = in(j, i);
    if (in.row_step == 1 && a.row_step == 1) {
      std::copy_n(&in(top, j), n - top, &a(top, j));
    } else {
      for (int i = top; i < n; ++i) a(i, j) = in(i, j);
    }
  }
}

/// Replaces the working copy `a` by the equilibrated matrix.
template <class Real>
[[gnu::noinline]] void load_equilibrated(const GaussJordan<Real>& problem, const Item& item,
                                         const Scaling& scaling, const Matrix<Real>& a) {
  equilibrate(problem.in[item], problem.out[item], scaling, OneThread{});
  load(problem.source(item, true), item.size, false, a);
}

/// In each lane of a block of vectors, the largest magnitude, and the least of the rows' largest
/// that is not 0; or 0 if all are.
template <class Real>
struct RowSizes {
  Integers<Real> largest = {};
  Integers<Real> least;

  RowSizes(const Matrix<Vector<Real>>& a, int rows, int columns) {
    Integers<Real> negated = {};  // In 31 bits, where 0 stays 0 and the least becomes the largest.
    for (int i = 0; i < rows; ++i) {
      const Integers<Real> of_row = largest_magnitudes<Real>(&a(i, 0), columns, a.column_step);
      largest = larger_magnitudes<Real>(largest, of_row);
      negated = larger_magnitudes<Real>(negated, -of_row & 0x7fffffff);
    }
    least = -negated & 0x7fffffff;
  }
};

/// Turns a block of vectors into results, and returns the largest magnitude in each lane.
template <class Real>
Integers<Real> scale_rows(const Matrix<Vector<Real>>& a, int rows, int columns,
                          const Vector<Real>* scales) {
  LargestMagnitudes<Real> largest;
  for (int j = 0; j < columns; ++j) {
    Vector<Real>* column = &a(0, j);
#pragma GCC unroll 4
    for (int i = 0; i < rows; ++i)
      largest.add(column[i] = fma(column[i], scales[i], Vector<Real>{}));
  }
  return largest.found();
}

}  // namespace isokern::linalg::detail::cpu
