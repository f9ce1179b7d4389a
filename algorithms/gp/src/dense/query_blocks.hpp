#pragma once

// Many queries of one sensor on a CPU's SIMD lanes, where an entry of L that is loaded serves all
// of them. No Kokkos here.

#include <isokern/core/detail/simd_level.hpp>

#include "../storage.hpp"

namespace isokern::gp::detail {

inline constexpr int min_block_queries = 4;
inline constexpr int max_block_queries = 96;
/// The finished entries of so many columns stay in the cache while the rows below them pass.
inline constexpr int query_panel_columns = 48;

/// The numbers that a block of `queries` needs, with its padding and alignment.
constexpr int query_block_room(int rows, int queries) {
  return (rows + query_panel_columns + 8) * (queries + 16);
}

struct QueryBlock {
  Prior prior;
  Slot slot;
  int rows;
  int count;
  alignas(64) double inputs[max_dimensions][max_block_queries] = {};
  alignas(64) double means[max_block_queries] = {};
  alignas(64) double variances[max_block_queries] = {};

  void set_input(int q, const Point& input) {
    for (int axis = 0; axis < max_dimensions; ++axis) inputs[axis][q] = input.x[axis];
  }
  [[nodiscard]] Point input(int q) const { return {{inputs[0][q], inputs[1][q], inputs[2][q]}}; }
};

/// The first sets the means and the variances. The second sets the means from the `solution` of
/// SolveForMeans.
ISOKERN_DECLARE_FOR_EACH_LEVEL(void predict_on_lanes(QueryBlock& block, double* room);
                               void means_on_lanes(QueryBlock& block, const double* solution);)

}  // namespace isokern::gp::detail
