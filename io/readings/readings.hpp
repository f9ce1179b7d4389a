#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/column.hpp"
#include "io/readings/time_scale.hpp"
#include "io/table/options.hpp"
#include "io/table/roles.hpp"

namespace isokern::io {

/// When readings have a noise of their own. The last two seek a column by its name.
enum class NoiseColumn { if_chosen, if_named, needed };

struct ReadingsOptions {
  /// For the roles sensor, time, value, noise, sigma, x and y.
  ColumnChoices columns = {};
  TimeOptions times = {};
  /// Only readings with from <= time < to are kept; TimeScale::time_of reads these.
  std::optional<std::string> from = {};
  std::optional<std::string> to = {};
  bool sensor_per_file = false;
  NoiseColumn noise = NoiseColumn::if_chosen;
};

/// Sensors in the order of their names' bytes, and each one's readings by time and then by all
/// else: the order of a file's rows leaves no trace.
struct Readings {
  std::vector<std::string> names;    ///< All that the files have, even with no reading kept.
  std::vector<std::int64_t> starts;  ///< Sensor s has readings [starts[s], starts[s + 1]).
  Column<double> times;              ///< All 0 unless `has_times`.
  Column<double> values;
  Column<double> noise;   ///< Variances; empty without such a column.
  Column<double> places;  ///< x and y of each, if `has_places`.
  bool has_times = true;
  bool has_places = false;
  TimeScale scale;
  std::int64_t missing = 0;       ///< Readings in the range whose value is missing.
  std::int64_t excluded = 0;      ///< Readings outside the range.
  std::int64_t simultaneous = 0;  ///< Readings with the sensor and the input of another.
  std::vector<FileReport> files;
};

/// Joins tables of readings. Throws InputError.
Readings read_readings(std::span<const InputFile> files, const ReadingsOptions& options);

}  // namespace isokern::io
