#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/readings/readings.hpp"
#include "io/readings/time_columns.hpp"

namespace isokern::io {

inline const Aliases sensor_names{"sensor",     "sensor_id",   "sensor_name",  "station",
                                  "station_id", "id",          "station_name", "stations_id",
                                  "entity_id",  "device",      "device_id",    "site",
                                  "site_id",    "location_id", "location"};

/// Which columns of a table of readings hold what. The constructor throws InputError.
struct ReadingColumns {
  ReadingColumns(Table& table, const ReadingsOptions& options);

  Roles roles;
  bool by_position;
  /// The cells that name a sensor; none for a single series, or a column a sensor.
  std::vector<std::size_t> sensor;
  TimeColumns time;
  std::vector<std::size_t> place;  ///< x and y, or none.
  std::optional<std::size_t> noise;
  bool noise_is_sigma = false;
  std::vector<std::size_t> values;
  bool is_wide = false;  ///< The values' columns were not chosen, and each is a sensor.
  /// Such as `parameter`: they join a sensor's name if they vary within it.
  std::vector<std::size_t> known_keys;
  /// Those that are left, and could tell apart readings that would be merged.
  std::vector<std::size_t> others;

 private:
  void choose_values(const Table& table);
  void sort_the_rest(const Table& table);
};

/// Whether most of a column's first cells that are not missing are numbers.
bool holds_numbers(const Table& table, std::size_t column);
/// Whether they are a few whole numbers, which recur as the ids of sensors would.
bool holds_few_ids(const Table& table, std::size_t column);

}  // namespace isokern::io
