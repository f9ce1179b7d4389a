#include <isokern/core/detail/simd.hpp>

#include "../dense/panel.hpp"

namespace isokern::gp::detail::ISOKERN_SIMD_LEVEL {
namespace {

// A tile's sums fill half of the SIMD registers.
constexpr int tile_rows = core::max(core::simd::width<double>, 4);

// Columns taken in one sweep down the rows: few enough streams for the prefetcher to follow.
constexpr int sweep_columns = 16;

void eliminate_from_tile(const Slot& slot, int top, int first, int from, int to) {
  double tile[panel_width][tile_rows];
  ISOKERN_UNROLL
  for (int c = 0; c < panel_width; ++c) {
#pragma GCC unroll 1
    for (int r = 0; r < tile_rows; ++r) tile[c][r] = slot.column(first + c)[top + r];
  }
  const double* column = slot.column(from);
  for (int j = from; j < to; ++j) {
    // Left rolled, this loop becomes whole vectors; unrolled, GCC keeps it scalar.
#pragma GCC unroll 1
    for (int r = 0; r < tile_rows; ++r) {
      ISOKERN_UNROLL
      for (int c = 0; c < panel_width; ++c) {
        tile[c][r] = eliminate(tile[c][r], column[top + r], column[first + c]);
      }
    }
    column += slot.column_step(j);
  }
  ISOKERN_UNROLL
  for (int c = 0; c < panel_width; ++c) {
#pragma GCC unroll 1
    for (int r = 0; r < tile_rows; ++r) slot.column(first + c)[top + r] = tile[c][r];
  }
}

}  // namespace

void eliminate_earlier_simd(const Slot& slot, int top, int end, int first) {
  for (; top < first + panel_width; ++top) eliminate_earlier(slot, top, 0, first);
  for (int from = 0; from < first; from += sweep_columns) {
    for (int row = top; row < end; row += tile_rows) {
      eliminate_from_tile(slot, row, first, from, core::min(from + sweep_columns, first));
    }
  }
}

}  // namespace isokern::gp::detail::ISOKERN_SIMD_LEVEL
