#pragma once

// The steps of Gauss-Jordan elimination on columns of SIMD vectors, for both lanes and panels.
//
// A single step would store each entry after one fma, and a store costs more than that. So a few
// steps are taken in their own columns first, and then reach each other column in one pass.

#include <array>

#include "../problems.hpp"
#include "vector_loops.hpp"

namespace isokern::linalg::detail::cpu {

inline constexpr int steps_at_once = 4;

/// The best pivot that each lane has seen, among rows offered in rising order.
template <class Real>
struct PivotSearch {
  Integers<Real> size = broadcast(Integer<Real>{-1});
  Integers<Real> row = {};

  ISOKERN_INLINE void offer(Vector<Real> values, Integers<Real> rows, Integers<Real> used) {
    const Integers<Real> sizes = pivot_sizes<Real>(values) | used;
    row = sizes > size ? rows : row;
    size = larger_magnitudes<Real>(size, sizes);
  }
};

/// `Pivot` is a step's pivot row, and knows how rows lie in vectors:
///   Pivot::rows_in(v)    the row in each lane of a column's v-th vector
///   Pivot::best(search)  the row that a PivotSearch has found, in each lane
///   pivot.entry(column)  the row's entry of a column, in each lane
template <class Real, class Pivot>
struct BlockedSteps {
  using V = Vector<Real>;

  bool symmetric;
  bool factor_only;
  Matrix<V> a;
  int height;            ///< Of a column, in vectors.
  Integers<Real>* used;  ///< A column that marks the rows that have held a pivot.

  /// Takes steps [first, end) in those columns. The multipliers of step k go to column k % kept
  /// of `m`, where `kept` and `first` are multiples of steps_at_once. `note(k, pivot, row, value,
  /// reciprocal)` is told of each pivot.
  template <class Note>
  ISOKERN_INLINE void take(int first, int end, const Matrix<V>& m, int kept,
                           const Note& note) const {
    for (int left = first; left < end; left += steps_at_once) {
      const int right = min(left + steps_at_once, end);
      const Matrix<V> of_block{&m(0, left % kept), 1, m.column_step};
      Pivot pivots[steps_at_once];
      PivotSearch<Real> search;
      for (int v = 0; v < height; ++v) search.offer(a(v, left), Pivot::rows_in(v), used[v]);
      for (int k = left; k < right; ++k) {
        const Integers<Real> p = symmetric ? broadcast<Integer<Real>>(k) : Pivot::best(search);
        const Pivot& pivot = pivots[k - left] = Pivot(p);
        const V value = pivot.entry(&a(0, k));
        const V r = 1 / value;
        with_constant<steps_at_once - 1>(right - 1 - (factor_only ? k : left), [&](auto others) {
          search = step<others>(k, left, right, pivot, p, r, &of_block(0, k - left));
        });
        note(k, pivot, p, value, r);
      }
      with_constant<steps_at_once - 1>(right - left - 1, [&](auto more) {
        if (right < end) apply<more + 1>(pivots, of_block, right, end);
        if (left > first && !factor_only) apply<more + 1>(pivots, of_block, first, left);
      });
    }
  }

 private:
  /// Step k in its own column, and in the `Others` that follow it cyclically in [left, right).
  /// Returns the search for the next pivot, in the first of those.
  template <int Others>
  ISOKERN_INLINE PivotSearch<Real> step(int k, int left, int right, const Pivot& pivot,
                                        Integers<Real> p, V r, V* m) const {
    std::array<V*, Others> others;
    std::array<V, Others> pivot_row;
    for (int s = 0, j = k; s < Others; ++s) {
      j = j + 1 < right ? j + 1 : left;
      others[s] = &a(0, j);
      pivot_row[s] = pivot.entry(others[s]);
    }
    V* const own = &a(0, k);
    PivotSearch<Real> search;
    for (int v = 0, count = height; v < count; ++v) {
      const Integers<Real> is_pivot = Pivot::rows_in(v) == p;
      const Integers<Real> is_used = used[v] |= is_pivot;
      const auto row =
          step_in_pivot_column<Real>(factor_only, is_pivot < 0, is_used < 0, own[v], r);
      own[v] = row.entry;
      m[v] = row.multiplier;
      for (int s = 0; s < Others; ++s) {
        const V entry = others[s][v] = eliminated(others[s][v], row.multiplier, pivot_row[s]);
        if (s == 0) search.offer(entry, Pivot::rows_in(v), is_used);
      }
    }
    return search;
  }

  /// Applies `Depth` steps to columns [begin, end).
  template <int Depth>
  [[gnu::noinline]] void apply(const Pivot* pivots, const Matrix<V>& m, int begin, int end) const {
    V between[Depth][Depth];  // Step t's multiplier for the pivot row of a later step s.
    for (int s = 0; s < Depth; ++s) {
      for (int t = 0; t < s; ++t) between[s][t] = pivots[s].entry(&m(0, t));
    }
    const auto update = [&]<int Columns>(Fixed<Columns>, V* columns) {
      const std::ptrdiff_t step = a.column_step;
      V pivot_rows[Depth][Columns];  // Each as its own step saw it.
      ISOKERN_UNROLL
      for (int s = 0; s < Depth; ++s) {
        ISOKERN_UNROLL
        for (int j = 0; j < Columns; ++j) {
          V entry = pivots[s].entry(columns + j * step);
          for (int t = 0; t < s; ++t) entry = eliminated(entry, between[s][t], pivot_rows[t][j]);
          pivot_rows[s][j] = entry;
        }
      }
      for (std::ptrdiff_t v = 0; v < height; ++v) {
        V multipliers[Depth];
        for (int s = 0; s < Depth; ++s) multipliers[s] = (&m(0, s))[v];
        for (int j = 0; j < Columns; ++j) {
          V& entry = columns[j * step + v];
          for (int s = 0; s < Depth; ++s)
            entry = eliminated(entry, multipliers[s], pivot_rows[s][j]);
        }
      }
    };
    int j = begin;
    for (; j + 2 <= end; j += 2) update(Fixed<2>{}, &a(0, j));
    if (j < end) update(Fixed<1>{}, &a(0, j));
  }
};

}  // namespace isokern::linalg::detail::cpu
