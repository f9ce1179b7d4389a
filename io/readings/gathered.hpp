#pragma once

// Readings as their files have them, and the checks that no column which was passed over matters.

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "io/column.hpp"
#include "io/table/labels.hpp"

namespace isokern::io {

/// A column that has no role, as a hash of each reading's cell; 0 where a file lacks it.
struct OtherColumn {
  std::string path;
  bool is_text = false;
  /// Its file names no sensors, and it stands before the values, as their names would.
  bool may_name_sensors = false;
  std::vector<std::uint32_t> hashes;
};

/// In a series' label, this stands before each of its known keys.
inline constexpr char key_mark = '\0';

struct Gathered {
  Labels series;
  Column<std::uint32_t> series_of;
  Column<double> time;
  Column<double> value;  ///< NaN if it is missing.
  Column<double> noise;
  Column<double> x;
  Column<double> y;
  std::map<std::string, OtherColumn> others;
};

/// The name of each series: its sensor's, and then those known keys that vary within some sensor.
/// Sets `varies` for each of them.
std::vector<std::string> name_series(const Labels& series, std::vector<bool>& varies);

/// The readings of each sensor, in order, as indices into a Gathered.
struct Order {
  std::vector<std::int64_t> starts;
  Column<std::uint32_t> readings;

  [[nodiscard]] std::span<const std::uint32_t> of(std::size_t sensor) const {
    return std::span(readings).subspan(starts[sensor], starts[sensor + 1] - starts[sensor]);
  }
};

inline bool has_one_input(const Gathered& all, std::uint32_t a, std::uint32_t b) {
  return all.time[a] == all.time[b] &&
         (all.x.empty() || (all.x[a] == all.x[b] && all.y[a] == all.y[b]));
}

/// Throws InputError if one of the other columns tells apart readings that would be merged.

void check_other_columns(const Gathered& all, const Order& order,
                         std::span<const std::string> names);

}  // namespace isokern::io
