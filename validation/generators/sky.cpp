#include "validation/generators/sky.hpp"

#include <cmath>
#include <isokern/core/detail/math.hpp>
#include <isokern/core/detail/random.hpp>

#include "validation/generators/splitmix.hpp"

namespace isokern::generators {
namespace {

using detail::degrees_per_radian;
using detail::sincos_degrees;

enum Stream : std::uint64_t { positions, offsets };

double latitude(double height, double radius) {
  return detail::atan2(height, radius) * degrees_per_radian;
}

double arcsine_degrees(double z) { return latitude(z, std::sqrt((1 - z) * (1 + z))); }

}  // namespace

SkyPoints uniform_sky(std::int64_t count, std::uint64_t seed) {
  SkyPoints points;
  for (std::int64_t i = 0; i < count; ++i) {
    const auto bits = detail::philox(seed, positions, i);
    points.ra.push_back(360 * detail::to_uniform(bits.first));
    points.dec.push_back(arcsine_degrees(2 * detail::to_uniform(bits.second) - 1));
  }
  return points;
}

SkyPoints ClusteredSky::draw(std::uint64_t seed) const {
  const SkyPoints centres = uniform_sky(clusters, seed);
  SkyPoints points;
  for (std::int64_t i = 0; i < clusters * members; ++i) {
    const auto bits = detail::philox(seed, offsets, i);
    const auto step =
        sincos_degrees(sigma * std::sqrt(-2 * detail::log(detail::to_uniform(bits.first))));
    const auto bearing = sincos_degrees(360 * detail::to_uniform(bits.second));
    const auto dec = sincos_degrees(centres.dec[i / members]);
    // The member's unit vector, with x along the centre's meridian plane.
    const double x = dec.cos * step.cos - dec.sin * step.sin * bearing.cos;
    const double y = step.sin * bearing.sin;
    const double z = dec.sin * step.cos + dec.cos * step.sin * bearing.cos;
    points.ra.push_back(centres.ra[i / members] + detail::atan2(y, x) * degrees_per_radian);
    points.dec.push_back(latitude(z, std::sqrt(x * x + y * y)));
  }
  return points;
}

double ClusteredSky::omega(double low, double high) const {
  // Two members of one cluster differ by a Gaussian of variance 2 sigma^2; other pairs are uniform.
  const auto siblings_beyond = [&](double angle) {
    return detail::exp(-angle * angle / (4 * sigma * sigma));
  };
  const double sphere_share = (sincos_degrees(low).cos - sincos_degrees(high).cos) / 2;
  const double sibling_share =
      static_cast<double>(members - 1) / static_cast<double>(clusters * members - 1);
  return sibling_share * ((siblings_beyond(low) - siblings_beyond(high)) / sphere_share - 1);
}

SkyPoints octant_sky(std::int64_t count) {
  SplitMix draw(1);
  SkyPoints points;
  for (std::int64_t i = 0; i < count; ++i) {
    points.ra.push_back(90 * draw());
    points.dec.push_back(arcsine_degrees(draw()));
  }
  return points;
}

}  // namespace isokern::generators
