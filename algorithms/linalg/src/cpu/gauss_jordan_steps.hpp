#pragma once

// The parts of Gauss-Jordan elimination that lanes and panels share.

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

/// The best pivot that each lane has seen, among rows offered in rising order.
template <class Real>
struct PivotSearch {
  Integers<Real> size = broadcast(Integer<Real>{-1});
  Integers<Real> row = {};

  ISOKERN_INLINE void offer(Vector<Real> values, Integers<Real> rows, Integers<Real> used) {
    const Integers<Real> sizes = magnitudes<Real>(values) >> pivot_bits_dropped | used;
    row = sizes > size ? rows : row;
    size = vector_max(size, sizes);
  }
};

/// In each lane of a block of vectors, the largest magnitude, and the least of the rows' largest
/// that is not 0.
template <class Real>
struct RowSizes {
  Integers<Real> largest = {};
  Integers<Real> least = broadcast(Integer<Real>{0x7fffffff});

  RowSizes(const Matrix<Vector<Real>>& a, int rows, int columns) {
    for (int i = 0; i < rows; ++i) {
      const Integers<Real> of_row = largest_magnitudes<Real>(&a(i, 0), columns, a.column_step);
      largest = vector_max(largest, of_row);
      least = ((of_row != 0) & (of_row < least)) ? of_row : least;
    }
  }
};

/// The largest magnitude in each lane of a block of vectors.
template <class Real>
Integers<Real> largest_in(const Matrix<Vector<Real>>& a, int rows, int columns) {
  Integers<Real> largest = {};
  for (int j = 0; j < columns; ++j) {
    largest = vector_max(largest, largest_magnitudes<Real>(&a(0, j), rows));
  }
  return largest;
}

template <class Real>
void scale_rows(const Matrix<Vector<Real>>& a, int rows, int columns, const Vector<Real>* scales) {
  for (int j = 0; j < columns; ++j) {
    Vector<Real>* column = &a(0, j);
    for (int i = 0; i < rows; ++i) column[i] = fma(column[i], scales[i], Vector<Real>{});
  }
}

/// For `Count` vectors at the top of each column j in [begin, end): column += m * u(j).
template <int Count, class V, class U>
ISOKERN_INLINE void add_to_block(V* a, std::ptrdiff_t step, int begin, int end, const V* m,
                                 const U& u) {
  V held[Count];
  ISOKERN_UNROLL
  for (int i = 0; i < Count; ++i) held[i] = m[i];
  for (std::ptrdiff_t j = begin; j < end; ++j) {
    const V factor = u(j);
    V* column = a + j * step;
    ISOKERN_UNROLL
    for (int i = 0; i < Count; ++i) column[i] = eliminated(column[i], held[i], factor);
  }
}

/// The same for `rows` vectors, in blocks whose multipliers stay in registers.
template <class V, class U>
ISOKERN_INLINE void add_outer_product(const Matrix<V>& a, int rows, int begin, int end, const V* m,
                                      const U& u) {
  int i = 0;
  for (; i + 4 <= rows; i += 4) add_to_block<4>(a.data + i, a.column_step, begin, end, m + i, u);
  switch (rows - i) {
    case 3: return add_to_block<3>(a.data + i, a.column_step, begin, end, m + i, u);
    case 2: return add_to_block<2>(a.data + i, a.column_step, begin, end, m + i, u);
    case 1: return add_to_block<1>(a.data + i, a.column_step, begin, end, m + i, u);
    default: return;
  }
}

/// Replaces `entry` of the pivot column, updates its row's state, and returns its multiplier.
template <class Real>
ISOKERN_INLINE Vector<Real> take_multiplier(bool factor_only, Integers<Real> is_pivot,
                                            Vector<Real> r, Vector<Real>& entry,
                                            Integers<Real>& used, Vector<Real>& scale) {
  used |= is_pivot;
  const auto step = step_in_pivot_column<Real>(factor_only, is_pivot != 0, used != 0, entry, r);
  if (!factor_only) scale = is_pivot != 0 ? r : scale;
  entry = step.entry;
  return step.multiplier;
}

}  // namespace isokern::linalg::detail::cpu
