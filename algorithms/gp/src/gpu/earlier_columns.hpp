#pragma once

// The bulk of factor_block on a GPU: taking all earlier columns of L out of several panels at once,
// as products of tiles.

#include <isokern/core/detail/warp_tile.hpp>

#include "../dense/panel.hpp"

namespace isokern::gp::detail {

/// The columns of those panels.
inline constexpr int wide_panel = 4 * panel_width;
inline constexpr int tile_height = 16;

/// As eliminate_earlier, for the wide panel at `first` and the rows of a tile from `top` on that
/// are before `end`. All lanes of a warp call it. It is compiled apart for the same reason.
template <int Lanes>
ISOKERN_OUT_OF_LINE_ON_GPU void eliminate_earlier_in_tile(int lane, Slot slot, int top, int end,
                                                          int first, bool use_tensor_cores) {
  core::WarpTile<double, Lanes, tile_height, wide_panel> tile(lane);
  const auto is_in_triangle = [&](int i, int j) { return first + j < top + i && top + i < end; };
  // With the sums negated, the products are added.
  tile.for_each([&](int i, int j, double& sum) {
    sum = is_in_triangle(i, j) ? -slot.column(first + j)[top + i] : 0.0;
  });
  const auto rows_from = [&](int row) {
    return [&slot, row, end](int k, int i) {
      const double* const column = core::as_base(slot.column(k));
      return core::Neighbours<double>{
          {column[core::min(row + i, end - 1)], column[core::min(row + i + 1, end - 1)]}};
    };
  };
  tile.add_products(use_tensor_cores, 0, first, rows_from(top), rows_from(first));
  tile.for_each([&](int i, int j, double sum) {
    if (is_in_triangle(i, j)) slot.column(first + j)[top + i] = -sum;
  });
}

}  // namespace isokern::gp::detail
