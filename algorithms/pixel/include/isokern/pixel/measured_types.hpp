#pragma once

// The options for hits that were found elsewhere. Nothing here needs Kokkos.

#include <array>
#include <vector>

namespace isokern::pixel {

struct MeasuredHitOptions {
  std::array<double, 3> beam{};  ///< Subtracted from the positions.
  // These serve a detector without a geometry.
  int layers = 10;
  std::vector<int> barrel_layers{0, 1, 2, 3};
  double sigma_x = 0.0015;
  double sigma_y = 0.003;
};

}  // namespace isokern::pixel
