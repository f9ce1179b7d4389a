#include "io/readings/reading_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "io/error.hpp"

namespace isokern::io {
namespace {

const Aliases value_names{"value", "reading", "measurement", "val"};
const Aliases key_names{"parameter",  "param",  "variable", "quantity",    "pollutant",
                        "component",  "metric", "field",    "measurement", "channel",
                        "unit",       "units",  "sensor",   "sensor_id",   "station",
                        "station_id", "site",   "site_id",  "device",      "device_id"};
const Aliases harmless_names{"temp",    "temperature", "humidity",   "rh",      "pressure",
                             "battery", "voltage",     "rssi",       "weekday", "dow",
                             "season",  "weather",     "snr",        "noise",   "sigma",
                             "error",   "err",         "uncertainty"};

/// Three columns without names are the sensor, the time and the value, and two the last of those.
bool assume_order(Table& table, Roles& roles) {
  const Columns& columns = table.columns();
  if (columns.size() == 0) throw InputError(table.path(), "it is empty");
  const bool is_title = table.names_may_be_prose() && !columns.find(sensor_names) &&
                        !columns.find(value_names) &&
                        !columns.find({"time", "day", "t", "timestamp", "datetime", "date", "x"});
  if (columns.named() && !is_title) return false;
  if (roles.is_chosen("time") && roles.is_chosen("value") && roles.is_chosen("sensor")) return true;
  if (columns.size() != 2 && columns.size() != 3) {
    if (roles.is_chosen("time") || roles.is_chosen("x")) return true;
    throw InputError(table.path(),
                     "expected the columns sensor, time and value, but " + columns.describe() +
                         "; choose them with --sensor-column, --time-column and --value-column");
  }
  if (roles.free().size() == columns.size())
    table.take_in_order(columns.size() == 3 ? "sensor, time and value" : "time and value");
  if (columns.size() == 3 && roles.is_free(0)) roles.assume("sensor", 0);
  if (!roles.is_chosen("x") && roles.free().size() > (roles.is_chosen("value") ? 0 : 1))
    roles.assume("time", roles.free().front());
  return true;
}

std::vector<std::size_t> choose_sensor(Roles& roles) {
  std::vector<std::size_t> chosen = roles.chosen("sensor", 8);
  for (const std::size_t column : chosen) roles.assign("sensor", column);
  if (roles.is_chosen("sensor")) return chosen;
  const auto found = roles.find("sensor", sensor_names);
  return found ? std::vector{*found} : chosen;
}

}  // namespace

bool holds_numbers(const Table& table, std::size_t column) {
  const auto cells = table.sample(column);
  return 2 * std::ranges::count_if(cells,
                                   [](std::string_view cell) {
                                     return cell.find_first_not_of("0123456789+-.,eEdD") ==
                                                std::string_view::npos &&
                                            is_digit(cell.back());
                                   }) >=
         std::ssize(cells);
}

bool holds_few_ids(const Table& table, std::size_t column) {
  const auto cells = table.sample(column);
  const std::size_t distinct = std::set(cells.begin(), cells.end()).size();
  const auto is_whole = [](std::string_view cell) {
    return parse_integer<std::int64_t>(cell).has_value();
  };
  return distinct > 1 && 8 * distinct <= cells.size() && std::ranges::all_of(cells, is_whole);
}

ReadingColumns::ReadingColumns(Table& table, const ReadingsOptions& options)
    : roles(table.columns(), options.columns),
      by_position(assume_order(table, roles)),
      sensor(choose_sensor(roles)),
      time(table, roles, options.times) {
  const Columns& columns = table.columns();
  if (roles.is_chosen("x") || roles.is_chosen("y") ||
      (time.empty() && columns.find({"x"}) && columns.find({"y"}))) {
    place = {roles.require("x", {"x"}), roles.require("y", {"y"})};
  } else if (time.empty()) {
    throw InputError(table.path(), "no column is called 'time' or 'date', or holds dates; " +
                                       columns.describe() + "; choose one with --time-column");
  }
  const Aliases none{};
  const Aliases variances{"noise", "noise_variance", "variance"};
  const Aliases sigmas{"sigma", "error", "err", "uncertainty", "sd", "std", "yerr"};
  detail::require(!roles.is_chosen("noise") || !roles.is_chosen("sigma"),
                  "give --noise-column or --sigma-column, not both");
  const bool is_sought = options.noise != NoiseColumn::if_chosen;
  noise = roles.find("noise", is_sought && !roles.is_chosen("sigma") ? variances : none);
  if (!noise) noise_is_sigma = (noise = roles.find("sigma", is_sought ? sigmas : none)).has_value();
  if (options.noise == NoiseColumn::needed && !noise) {
    throw InputError(table.path(),
                     "it has no column of noise; give --noise, --noise-column or --sigma-column");
  }
  choose_values(table);
  sort_the_rest(table);
}

void ReadingColumns::choose_values(const Table& table) {
  const Columns& columns = table.columns();
  values = roles.chosen("value", columns.size());
  const std::vector<std::size_t> free = roles.free();
  const auto named = columns.find({"entity_id"}) && columns.find({"state"})
                         ? columns.find({"state"})
                         : columns.find(value_names);
  if (values.empty() && named && roles.is_free(*named)) values = {*named};
  if (values.empty() && free.size() == 1) values = free;
  if (values.empty()) {
    // What is left holds the values, whatever quantity it is named after.
    std::ranges::copy_if(free, std::back_inserter(values), [&](std::size_t k) {
      return !columns.is_blank(k) && !is_counter_or_note(columns.key(k)) &&
             holds_numbers(table, k) && !is_among(columns.key(k), key_names);
    });
    is_wide = values.size() > 1;
    if (values.empty() || (is_wide && (!sensor.empty() || noise || !columns.named()))) {
      throw InputError(table.path(), "no column is called 'value'; " + columns.describe() +
                                         "; choose one or several with --value-column");
    }
  }
  if (is_wide && holds_few_ids(table, values.front())) {
    throw InputError(
        table.path(),
        fmt::format(
            "column {} may number the sensors, or be one; give --sensor-column or --value-column",
            columns.name(values.front())));
  }
  std::set<std::string> names;
  for (const std::size_t column : values) {
    if (!names.insert(columns.name(roles.assign("value", column))).second) {
      throw InputError(table.path(), fmt::format("two columns of values are called '{}'; rename "
                                                 "one, or name the header's line with --header",
                                                 columns.name(column)));
    }
  }
}

void ReadingColumns::sort_the_rest(const Table& table) {
  const Columns& columns = table.columns();
  for (const std::size_t column : roles.free()) {
    const std::string_view key = columns.key(column);
    if (is_among(key, key_names)) {
      known_keys.push_back(column);
    } else if (!columns.is_blank(column) && !is_counter_or_note(key) &&
               !is_among(key, harmless_names)) {
      others.push_back(column);
    }
  }
}

}  // namespace isokern::io
