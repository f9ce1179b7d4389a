#pragma once

#include <vector>

namespace isokern::sky::detail {

struct Access;

/// One bin edge, lowered by the tolerance, in the three forms that kernels compare with.
struct Edge {
  double angle;  ///< Radians; -infinity if every pair reaches the edge, +infinity if none does.
  double chord_squared;
  double tan_half_squared;
};

/// The evenly spaced grid through the first and last edges, in radians.
struct Grid {
  double start;
  double bins_per_radian;
  double deviation;  ///< How far any edge is from its grid line, in bins.
};

struct EdgeTable {
  std::vector<Edge> edges;
  Grid grid{};
};

}  // namespace isokern::sky::detail
