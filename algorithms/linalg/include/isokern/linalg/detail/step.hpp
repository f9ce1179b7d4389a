#pragma once

// The step of elimination, for Gauss-Jordan and for L D L' alike. Every schedule does its
// arithmetic through these, and gives each entry its steps in rising order. `T` is a number, or a
// SIMD vector of them.

#include <isokern/linalg/detail/operand.hpp>

namespace isokern::linalg::detail {

/// How much of the pivot's row cancels `entry` of its column, where r = 1 / pivot.
template <class T>
ISOKERN_INLINE T multiplier_of(T entry, T r) {
  return -entry * r;
}

template <class T>
ISOKERN_INLINE T eliminated(T entry, T multiplier, T pivot_row_entry) {
  return fma(multiplier, pivot_row_entry, entry);
}

template <class T>
struct PivotColumnStep {
  T entry;       ///< Replaces the row's entry in the pivot's column.
  T multiplier;  ///< For the rest of the row.
};

/// A row's part in a step of Gauss-Jordan elimination. `is_used` says whether it holds this step's
/// pivot, or held an earlier one; LU factors leave such rows alone.
template <class Real, class T, class Mask>
ISOKERN_INLINE PivotColumnStep<T> step_in_pivot_column(bool factor_only, Mask is_pivot,
                                                       Mask is_used, T entry, T r) {
  const T m = multiplier_of(entry, r);
  if (factor_only) return {is_used ? entry : -m, is_used ? T{} : m};
  return {is_pivot ? T{} + Real{1} : m, is_pivot ? T{} : m};
}

}  // namespace isokern::linalg::detail
