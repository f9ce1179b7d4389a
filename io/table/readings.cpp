#include "io/table/readings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "io/error.hpp"
#include "io/table/dates.hpp"
#include "io/table/table.hpp"

namespace isokern::io {
namespace {

struct Roles {
  std::size_t sensor;
  std::size_t time;
  std::size_t value;
};

Roles assign_columns(Table& table, const ReadingsOptions& options) {
  const Columns& columns = table.columns();
  if (columns.size() < 3) {
    throw InputError(table.path(),
                     "expected the columns sensor, time and value, but " + columns.describe());
  }
  const Aliases sensor_names{"sensor",     "sensor_id", "sensor_name", "station",
                             "station_id", "id",        "station_name"};
  const Aliases time_names{"time", "day", "t", "timestamp", "datetime", "date"};
  const Aliases value_names{"value", "reading", "measurement"};
  const bool three = columns.size() == 3;
  const bool by_position =
      three && (!columns.named() || (table.names_may_be_prose() && !columns.find(sensor_names) &&
                                     !columns.find(time_names) && !columns.find(value_names)));
  if (by_position && options.sensor_column.empty()) table.take_in_order("sensor, time and value");
  const auto is_column = [&](std::string_view name) { return columns.find({name}).has_value(); };
  if (options.time_column.empty() && std::ranges::count_if(time_names, is_column) > 1) {
    throw InputError(table.path(), "several columns could be the time: " + columns.describe() +
                                       "; choose one with --time-column");
  }
  const auto pick = [&](const std::string& choice, Aliases names, std::size_t position) {
    if (!choice.empty()) return columns.select(choice);
    return by_position ? position : columns.require(names);
  };
  Roles roles{pick(options.sensor_column, sensor_names, 0),
              pick(options.time_column, time_names, 1), 0};
  // The third of three columns holds the values, whatever quantity it is named after.
  const bool one_left = three && roles.sensor != roles.time && options.value_column.empty();
  roles.value =
      one_left ? 3 - roles.sensor - roles.time : pick(options.value_column, value_names, 2);
  if (roles.sensor == roles.time || roles.sensor == roles.value || roles.time == roles.value) {
    throw InputError(table.path(), "sensor, time and value must be three different columns");
  }
  return roles;
}

/// Reads a column of numbers or of dates, which must not be mixed.
class Times {
 public:
  Times(const Table& table, std::size_t column)
      : column_(column), called_date_(name_key(table.columns().name(column)) == "date") {}

  double read(Table& table) {
    const std::string_view cell = table.text(column_);
    auto date = parse_date(cell);
    if (!date && (called_date_ || all_like_dates_)) {
      const auto compact = cell.size() != 8
                               ? std::nullopt
                               : parse_date(fmt::format("{}-{}-{}", cell.substr(0, 4),
                                                        cell.substr(4, 2), cell.substr(6)));
      all_like_dates_ &= compact.has_value();
      if (called_date_) date = compact;
    }
    if (!date && !cell.empty() && !parse_number(cell, true)) {
      table.fail(column_,
                 "is neither a number nor a real date written as 2024-03-01 or "
                 "2024-03-01T12:30:00Z");
    }
    const double time = date ? *date : table.number(column_);
    if (date ? numbered_ : dated_) {
      table.fail(column_, "mixes dates and numbers in one column; use one of them");
    }
    (date ? dated_ : numbered_) = true;
    return time;
  }

  [[nodiscard]] bool dated() const { return dated_; }
  /// Whether the times were read as numbers, though each could be a date such as 20240301.
  [[nodiscard]] bool may_be_dates() const { return numbered_ && all_like_dates_; }

 private:
  std::size_t column_;
  bool called_date_;  ///< Then 20240301 is a date too.
  bool all_like_dates_ = true;
  bool dated_ = false;
  bool numbered_ = false;
};

double read_value(Table& table, std::size_t column) {
  const std::string key = name_key(table.text(column));
  if (key.empty() || key == "na" || key == "nan" || key == "null") {
    table.fail(column, "is not a number; leave the cell empty for a missing reading");
  }
  return table.number(column);
}

}  // namespace

Readings read_readings(const std::string& path, const ReadingsOptions& options) {
  Table table(path);
  const Roles roles = assign_columns(table, options);
  Times times(table, roles.time);
  Readings readings;
  std::map<std::string, std::vector<std::pair<double, double>>, std::less<>> sensors;
  std::size_t rows = 0;
  for (; table.next(); ++rows) {
    const std::string_view name = table.text(roles.sensor);
    if (name.empty()) table.fail(roles.sensor, "is empty; name the sensor or remove the row");
    auto sensor = sensors.find(name);
    if (sensor == sensors.end()) sensor = sensors.try_emplace(std::string(name)).first;
    const double time = times.read(table);
    const bool missing = table.text(roles.value).empty();
    const double value = missing ? 0 : read_value(table, roles.value);
    if (time < options.from || time >= options.to) {
      ++readings.excluded;
    } else if (missing) {
      ++readings.missing;
    } else {
      // Adding 0 turns -0 into 0, which sorting could not tell apart.
      sensor->second.emplace_back(time + 0.0, value + 0.0);
    }
  }

  if (times.may_be_dates()) {
    const std::string sign = "its times look like dates; call their column 'date' if they are";
    if (options.time_column.empty()) {
      throw InputError(path, sign + ", or else give --time-column to read them as numbers");
    }
    table.doubt(sign + ", for they are read as numbers");
  }
  if (rows > 1 && rows == sensors.size() && table.columns().size() > 3 &&
      name_key(table.columns().name(roles.sensor)) == "id" && options.sensor_column.empty()) {
    throw InputError(
        path, fmt::format("column {} makes each row a sensor of its own; give --sensor-column",
                          table.columns().name(roles.sensor)));
  }
  readings.doubts = table.doubts();
  readings.dated = times.dated();
  readings.starts.push_back(0);
  for (auto& [name, series] : sensors) {
    std::ranges::sort(series);
    for (const auto& [time, value] : std::exchange(series, {})) {
      readings.times.push_back(time);
      readings.values.push_back(value);
    }
    readings.names.push_back(name);
    readings.starts.push_back(std::ssize(readings.times));
  }
  return readings;
}

}  // namespace isokern::io
