#pragma once

#include <cstdint>
#include <vector>

namespace isokern::sky::detail {

// Weights are summed as integers, so that the order cannot matter. Band 0 holds those within
// 2^band_bits of a catalogue's largest, band 1 the next 2^band_bits, and so on. In its band's unit
// a weight is 2^31 to 2^47, so rounding it moves a product of two by under 5e-10.
inline constexpr int band_bits = 16;
inline constexpr int weight_bits = 47;

/// The points of one patch and one band.
struct GroupSums {
  int patch;
  double weights;
  double squares;
  double pairs;  ///< The products of weights over its unordered pairs.
};

/// What the host knows of a catalogue.
struct Census {
  bool weighted = false;
  int unit_exponent = 0;  ///< Of band 0.
  int bands = 1;
  int patches = 0;  ///< 0 if the points have none.
  std::vector<GroupSums> groups;
  std::vector<std::int64_t> patch_sizes;  ///< One entry if the points have no patches.
};

}  // namespace isokern::sky::detail
