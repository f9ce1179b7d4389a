#include <isokern/core/detail/simd.hpp>

#include "../dense/panel.hpp"

namespace isokern::gp::detail::ISOKERN_SIMD_LEVEL {
namespace {

// A tile has a vector of sums for each column of the panel.
using Lanes = core::simd::Vector<double>;
constexpr int tile_rows = core::simd::width<double>;

// Columns taken in one sweep down the rows: few enough streams for the prefetcher to follow.
constexpr int sweep_columns = 16;

ISOKERN_INLINE Lanes load(const double* entries) {
  Lanes lanes;
  memcpy(&lanes, entries, sizeof(Lanes));
  return lanes;
}

void eliminate_from_tile(const Slot& slot, int top, int first, int from, int to) {
  Lanes tile[panel_width];
  ISOKERN_UNROLL
  for (int c = 0; c < panel_width; ++c) tile[c] = load(slot.column(first + c) + top);
  const double* column = slot.column(from);
  for (int j = from; j < to; ++j) {
    const Lanes rows = load(column + top);
    ISOKERN_UNROLL
    for (int c = 0; c < panel_width; ++c) {
      tile[c] = eliminate(tile[c], rows, core::simd::broadcast(column[first + c]));
    }
    column += slot.column_step(j);
  }
  ISOKERN_UNROLL
  for (int c = 0; c < panel_width; ++c) {
    const Lanes sums = tile[c];
    memcpy(slot.column(first + c) + top, &sums, sizeof(Lanes));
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
