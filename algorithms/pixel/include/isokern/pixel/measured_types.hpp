#pragma once

// The options and the layers of hits that were found elsewhere. Nothing here needs Kokkos.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

namespace isokern::pixel {

/// How to take hits that were found elsewhere, and not from digis.
struct MeasuredHitOptions {
  std::array<double, 3> beam{};  ///< Subtracted from the positions.
  // These serve a detector without a geometry.
  int layers = 10;
  std::vector<int> barrel_layers{0, 1, 2, 3};
  double sigma_x = 0.0015;
  double sigma_y = 0.003;
};

/// Where some hits lie in the r-z plane.
struct HitExtent {
  std::int64_t hits = 0;
  std::array<float, 2> least_r_and_z{INFINITY, INFINITY};
  std::array<float, 2> most_r_and_z{-INFINITY, -INFINITY};

  void add(const HitExtent& other) {
    hits += other.hits;
    for (const int k : {0, 1}) {
      least_r_and_z[k] = std::min(least_r_and_z[k], other.least_r_and_z[k]);
      most_r_and_z[k] = std::max(most_r_and_z[k], other.most_r_and_z[k]);
    }
  }

  /// Whether they lie on a cylinder or on a disc; nothing if they do not show.
  [[nodiscard]] std::optional<bool> is_cylinder() const {
    const float along_r = most_r_and_z[0] - least_r_and_z[0];
    const float along_z = most_r_and_z[1] - least_r_and_z[1];
    const auto [narrow, wide] = std::minmax(along_r, along_z);
    const bool shows = hits >= 16 && wide > 2 * narrow && 4 * wide > most_r_and_z[0];
    return shows ? std::optional(along_z > along_r) : std::nullopt;
  }
};

}  // namespace isokern::pixel
