#pragma once

#include <cstdint>
#include <isokern/gp/model.hpp>
#include <vector>

namespace isokern::generators {

/// Sensor s has the readings [starts[s], starts[s + 1]), in order of time.
struct SensorReadings {
  std::vector<std::int64_t> starts;
  std::vector<double> times;
  std::vector<double> values;
};

/// Draws from the Matern 1/2 process with the other parameters of `model`, about a unit of time
/// apart. The sensors' lengths rise evenly from 0 to `longest`.
SensorReadings markov_sensors(const gp::Model& model, int sensors, int longest, std::uint64_t seed);

}  // namespace isokern::generators
