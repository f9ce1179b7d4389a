#include "validation/generators/sensors.hpp"

#include <algorithm>
#include <isokern/core/detail/math.hpp>
#include <isokern/core/detail/random.hpp>

namespace isokern::generators {

SensorReadings markov_sensors(const gp::Model& model, int sensors, int longest,
                              std::uint64_t seed) {
  SensorReadings readings{{0}, {}, {}};
  for (int s = 0; s < sensors; ++s) {
    double time = 0;
    double latent = 0;
    for (int k = 0; k < longest * s / std::max(sensors - 1, 1); ++k) {
      const auto draw = [&](int stream) {
        return detail::uniform(seed, stream, readings.times.size());
      };
      // Box and Muller's two normal numbers: one moves the process, one is the reading's error.
      const double radius = detail::sqrt(-2 * detail::log(draw(0)));
      const auto direction = detail::sincos_degrees(360 * draw(1));
      const double gap = 0.25 + 1.5 * draw(2);
      const double kept = k == 0 ? 0 : detail::exp(-gap / model.length);
      time += gap;
      latent =
          kept * latent + detail::sqrt(model.variance * (1 - kept * kept)) * radius * direction.cos;
      readings.times.push_back(time);
      readings.values.push_back(model.mean + latent +
                                detail::sqrt(model.noise) * radius * direction.sin);
    }
    readings.starts.push_back(std::ssize(readings.times));
  }
  return readings;
}

}  // namespace isokern::generators
