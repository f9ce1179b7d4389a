#pragma once

// One thread's work on a row's entries in a panel of columns. No Kokkos here.

#include <isokern/core/detail/simd_level.hpp>

#include "../storage.hpp"

namespace isokern::gp::detail {

/// The columns that are eliminated between two barriers.
inline constexpr int panel_width = 8;
using PanelRow = double[panel_width];

/// Turns the first `width` of `sums`, from which all columns before `first` have been eliminated,
/// into entries of L, and conditions `moments` on them.
ISOKERN_INLINE void finish_panel(const Slot& slot, int first, int width, PanelRow& sums,
                                 Moments& moments) {
  const double* column = slot.column(first) + first;
  ISOKERN_UNROLL
  for (int c = 0; c < panel_width; ++c) {
    if (c >= width) break;
    sums[c] = flush(sums[c] * column[c]);
    condition(moments.mean, moments.variance, sums[c], slot.weights()[first + c]);
    ISOKERN_UNROLL
    for (int below = c + 1; below < panel_width; ++below) {
      if (below < width) sums[below] = eliminate(sums[below], sums[c], column[below]);
    }
    column += slot.column_step(first + c);
  }
}

ISOKERN_INLINE void load_panel(const Slot& slot, int row, int first, int width, PanelRow& entries) {
  const double* entry = slot.column(first) + row;
  ISOKERN_UNROLL
  for (int c = 0; c < panel_width; ++c) {
    entries[c] = c < width ? *entry : 0.0;
    entry += slot.column_step(first + c);
  }
}

ISOKERN_INLINE void store_panel(const Slot& slot, int row, int first, int width,
                                const PanelRow& entries) {
  double* entry = slot.column(first) + row;
  ISOKERN_UNROLL
  for (int c = 0; c < panel_width; ++c) {
    if (c < width) *entry = entries[c];
    entry += slot.column_step(first + c);
  }
}

/// How many of the panel's columns lie left of `row`'s diagonal.
ISOKERN_INLINE int width_before(int row, int first) { return core::min(row - first, panel_width); }

/// Eliminates the columns from `from` up to `first` from the sums of `row` in the panel there.
/// A GPU runs this loop faster when it is compiled apart from the large kernel that calls it.
ISOKERN_OUT_OF_LINE_ON_GPU void eliminate_earlier(Slot slot, int row, int from, int first) {
  PanelRow sums;
  load_panel(slot, row, first, width_before(row, first), sums);
  const double* column = slot.column(from);
  for (int j = from; j < first; j += panel_width) {
    ISOKERN_UNROLL
    for (int step = 0; step < panel_width; ++step) {
      ISOKERN_UNROLL
      for (int c = 0; c < panel_width; ++c) {
        sums[c] = eliminate(sums[c], column[row], column[first + c]);
      }
      column += slot.column_step(j + step);
    }
  }
  store_panel(slot, row, first, width_before(row, first), sums);
}

/// The same from column 0, for rows [top, end), multiples of the panel width, on one CPU thread's
/// SIMD lanes.
ISOKERN_DECLARE_FOR_EACH_LEVEL(void eliminate_earlier_simd(const Slot& slot, int top, int end,
                                                           int first);)

}  // namespace isokern::gp::detail
