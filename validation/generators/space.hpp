#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "validation/generators/sky.hpp"

namespace isokern::generators {

struct SpacePoints {
  std::vector<double> x;
  std::vector<double> y;
  std::vector<double> z;
};

/// Points spread evenly through a box from `corner`: splitmix64 from state `seed` gives each
/// point's x as corner + side u, and then its y and its z.
SpacePoints uniform_box(std::int64_t count, const std::array<double, 3>& corner,
                        const std::array<double, 3>& sides, std::uint64_t seed);

/// `members` points around each of `centres`, scattered by a Gaussian of `sigma` along each axis.
SpacePoints clusters_around(const SpacePoints& centres, std::int64_t members, double sigma,
                            std::uint64_t seed);

struct SurveyPoints {
  SkyPoints sky;
  std::vector<double> redshift;
};

/// Points spread evenly over RA from 0 to `ra_span` and Dec from 0 to `dec_span`, in degrees, and
/// over the redshifts from `nearest` to `farthest`.
struct SurveyShell {
  double ra_span = 0;
  double dec_span = 0;
  double nearest = 0;
  double farthest = 0;

  [[nodiscard]] SurveyPoints draw(std::int64_t count, std::uint64_t seed) const;
};

}  // namespace isokern::generators
