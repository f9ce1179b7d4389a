#pragma once

#include <cstdint>
#include <isokern/sky/detail/tree.hpp>
#include <memory>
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

/// Sums of hashes of a catalogue's rows, which their order does not change.
struct Digests {
  std::uint64_t positions = 0;
  std::uint64_t rows = 0;  ///< With their weights and patches.
};

/// One of a few thousand rows, none of weight 0, that are taken at even steps along the sorted
/// catalogue. They show where it lies, and where its patches do.
struct Landmark {
  Vector<double> position;  ///< A unit vector, unless the catalogue is in space.
  int patch;
};

/// How a catalogue's positions were given. Those in space are kept as x, y and z.
enum class Coordinates { angles, angles_and_distances, cartesian };

/// What the host knows of a catalogue.
struct CatalogueSummary {
  Coordinates coordinates = Coordinates::angles;
  bool weighted = false;
  int unit_exponent = 0;  ///< Of band 0.
  int bands = 1;
  int patches = 0;  ///< 0 if the points have none.
  std::vector<GroupSums> groups;
  std::vector<std::int64_t> patch_sizes;  ///< One entry if the points have no patches.
  Digests digests;
  /// As `patch_sizes`. They do not depend on a patch's number. Saved counts rest on their bits.
  std::vector<Digests> patch_digests;
  std::shared_ptr<const std::vector<Landmark>> landmarks;  ///< May be null if there are none.

  [[nodiscard]] bool in_space() const { return coordinates != Coordinates::angles; }
  /// Whether a row of `patch` has a weight other than 0.
  [[nodiscard]] bool occupies(int patch) const;
};

}  // namespace isokern::sky::detail
