#pragma once

#include <cstdint>
#include <vector>

namespace isokern::generators {

/// Sky positions in degrees.
struct SkyPoints {
  std::vector<double> ra;
  std::vector<double> dec;
};

/// Points spread evenly over the sphere.
SkyPoints uniform_sky(std::int64_t count, std::uint64_t seed);

/// A Thomas process on the whole sphere: `clusters` centres spread evenly, each with `members`
/// points scattered about it by a Gaussian of `sigma` degrees along each axis.
struct ClusteredSky {
  std::int64_t clusters = 0;
  std::int64_t members = 0;
  double sigma = 0;

  [[nodiscard]] SkyPoints draw(std::uint64_t seed) const;
  /// The expected correlation between two separations in degrees, for `sigma` up to about 1.
  [[nodiscard]] double omega(double low, double high) const;
};

/// The survey benchmark's points, spread evenly over one octant: splitmix64 from state 1 gives each
/// point's RA as 90 u, and then its Dec as asin(u).
SkyPoints octant_sky(std::int64_t count);

}  // namespace isokern::generators
