#include "validation/generators/space.hpp"

#include <cmath>
#include <isokern/core/detail/math.hpp>
#include <isokern/core/detail/random.hpp>

#include "validation/generators/splitmix.hpp"

namespace isokern::generators {

SpacePoints uniform_box(std::int64_t count, const std::array<double, 3>& corner,
                        const std::array<double, 3>& sides, std::uint64_t seed) {
  SplitMix draw(seed);
  SpacePoints points;
  for (std::int64_t i = 0; i < count; ++i) {
    points.x.push_back(corner[0] + sides[0] * draw());
    points.y.push_back(corner[1] + sides[1] * draw());
    points.z.push_back(corner[2] + sides[2] * draw());
  }
  return points;
}

SpacePoints clusters_around(const SpacePoints& centres, std::int64_t members, double sigma,
                            std::uint64_t seed) {
  SpacePoints points;
  for (std::int64_t i = 0; i < std::ssize(centres.x) * members; ++i) {
    const auto offset = [&](std::uint64_t axis) {
      const auto bits = detail::philox(seed, axis, i);
      return sigma * std::sqrt(-2 * detail::log(detail::to_uniform(bits.first))) *
             detail::sincos_degrees(360 * detail::to_uniform(bits.second)).cos;
    };
    points.x.push_back(centres.x[i / members] + offset(0));
    points.y.push_back(centres.y[i / members] + offset(1));
    points.z.push_back(centres.z[i / members] + offset(2));
  }
  return points;
}

SurveyPoints SurveyShell::draw(std::int64_t count, std::uint64_t seed) const {
  SpacePoints drawn = uniform_box(
      count, {0, 0, nearest}, {ra_span, detail::sincos_degrees(dec_span).sin, farthest - nearest},
      detail::hashed(0, seed));
  for (double& dec : drawn.y) {
    dec = detail::atan2(dec, std::sqrt((1 - dec) * (1 + dec))) * detail::degrees_per_radian;
  }
  return {{std::move(drawn.x), std::move(drawn.y)}, std::move(drawn.z)};
}

}  // namespace isokern::generators
