#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace isokern::io {

struct ReadingsOptions {
  /// Columns by name or number from 1; empty to find them by the usual names.
  std::string sensor_column;
  std::string time_column;
  std::string value_column;
  /// Only readings with from <= time < to are kept.
  double from = -std::numeric_limits<double>::infinity();
  double to = std::numeric_limits<double>::infinity();
};

/// Sensors in the order of their names' bytes, and each one's readings by time and then by value:
/// the order of a file's rows leaves no trace.
struct Readings {
  std::vector<std::string> names;    ///< All that the file has, even with no reading kept.
  std::vector<std::int64_t> starts;  ///< Sensor s has readings [starts[s], starts[s + 1]).
  std::vector<double> times;
  std::vector<double> values;
  bool dated = false;         ///< The times were dates, and are now days since 1970-01-01 UTC.
  std::int64_t missing = 0;   ///< Rows in the range whose value is empty.
  std::int64_t excluded = 0;  ///< Rows outside the range.
  std::vector<std::string> doubts;  ///< Signs that the file was misread.
};

/// Reads a table of sensor, time and value. Throws InputError.
Readings read_readings(const std::string& path, const ReadingsOptions& options);

}  // namespace isokern::io
