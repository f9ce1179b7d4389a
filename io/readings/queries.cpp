#include "io/readings/queries.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>

#include "io/error.hpp"
#include "io/readings/reading_columns.hpp"

namespace isokern::io {
namespace {

using detail::require;

/// FROM, TO and STEP. Times of day have colons too, so each is tried.
std::optional<std::array<std::string, 3>> split_grid(const std::string& text) {
  const std::size_t last = text.rfind(':');
  if (last == std::string::npos || is_time(text)) return std::nullopt;
  for (std::size_t colon = text.find(':'); colon < last; colon = text.find(':', colon + 1)) {
    std::array parts{text.substr(0, colon), text.substr(colon + 1, last - colon - 1),
                     text.substr(last + 1)};
    if (std::ranges::all_of(parts, is_time) &&
        parse_date(parts[0]).has_value() == parse_date(parts[1]).has_value())
      return parts;
  }
  return std::nullopt;
}

std::vector<std::string> split_list(std::string text) {
  std::vector<std::string_view> items;
  split(text, ',', items);
  return {items.begin(), items.end()};
}

void add_grid(const std::array<std::string, 3>& parts, const TimeScale& scale, Queries& queries) {
  // Dates step in microseconds, so that each has the bits of the same date in a file.
  const auto in_steps = [&](double time) {
    return scale.dated ? std::round(time * (seconds_a_day * 1e6)) : time;
  };
  const double from = in_steps(scale.time_of("--at", parts[0]));
  const double to = in_steps(scale.time_of("--at", parts[1]));
  const double step = in_steps(scale.length_of("--at", parts[2]));
  require(step > 0 && from <= to, "--at needs FROM:TO:STEP with FROM up to TO, and a STEP above 0");
  const double steps = std::floor((to - from) / step + 1e-9);
  require(steps < max_grid_points, "--at has more points than the limit of ", max_grid_points);
  for (std::int64_t k = 0; k <= static_cast<std::int64_t>(steps); ++k) {
    const double time = std::min(from + static_cast<double>(k) * step, to);
    queries.at.push_back(scale.dated ? time / 1e6 / seconds_a_day : time);
  }
  queries.dated = parse_date(parts[0]).has_value();
}

/// Keeps those of the readings' choices that name columns of this table too.
ColumnChoices choices_that_fit(const ColumnChoices& choices, const Columns& columns) {
  ColumnChoices fitting{"", {}};
  for (const char* role : {"sensor", "time", "x", "y"}) {
    const auto chosen = choices.of(role);
    const auto fits = [&](const std::string& name) {
      return !parse_number(name) && columns.try_select(name);
    };
    if (!chosen.empty() && std::ranges::all_of(chosen, fits))
      fitting.by_role[role].assign(chosen.begin(), chosen.end());
  }
  return fitting;
}

void check_times(const Table& table, const TimeScale& own, const TimeScale& scale) {
  if (own.dated ? !scale.from_1970 : scale.dated) {
    throw InputError(table.path(),
                     own.dated ? "it has dates, but the times of the readings are plain numbers"
                               : "it has plain numbers, but the readings have dates");
  }
  if (own.has_local_times) scale.require_same_zone(table.path(), std::nullopt);
  if (own.has_offsets) scale.require_same_zone(table.path(), 1);
}

}  // namespace

bool states_times(const std::string& text) {
  std::error_code absent;
  return split_grid(text) || std::ranges::all_of(split_list(text), is_time) ||
         (text != "-" && !std::filesystem::exists(text, absent));
}

Queries parse_queries(const std::string& text, const Readings& readings) {
  require(!readings.has_places,
          "the readings have places, so --at needs a file with the columns x and y");
  Queries queries;
  if (const auto grid = split_grid(text)) {
    add_grid(*grid, readings.scale, queries);
    return queries;
  }
  queries.dated = true;
  for (const std::string& item : split_list(text)) {
    require(is_time(item), "--at has '", item,
            "', expected a finite number, a date such as 2024-03-01, FROM:TO:STEP, or a file");
    queries.at.push_back(readings.scale.time_of("--at", item));
    queries.dated &= parse_date(item).has_value();
  }
  return queries;
}

Queries read_queries(const InputFile& file, const ReadingsOptions& options,
                     const Readings& readings) {
  InputFile list = file;
  // A single number is a time, and not a count of rows.
  list.options.may_state_rows = false;
  Table table(list);
  const Columns& columns = table.columns();
  if (!table.has_rows()) throw InputError(table.path(), "it has no rows");
  ColumnChoices choices = choices_that_fit(options.columns, columns);
  if (readings.has_places) choices.by_role["time"] = {"none"};
  if (columns.size() == 1 || (!columns.named() && columns.size() == 2)) {
    if (readings.has_places) choices.by_role.insert({{"x", {"1"}}, {"y", {"2"}}});
    if (columns.size() == 1) choices.by_role.insert({"time", {"1"}});
    if (holds_dates(table, 0)) choices.by_role.insert({"time", {"1", "2"}});
  }
  Roles roles(columns, choices);
  std::vector<std::size_t> sensor = roles.chosen("sensor", 8);
  if (const auto column = columns.find(sensor_names);
      sensor.empty() && column && columns.key(*column) != "id")
    sensor = {*column};
  for (const std::size_t column : sensor) roles.assign("sensor", column);
  TimeColumns time(table, roles, options.times);
  std::vector<std::size_t> place;
  if (readings.has_places) place = {roles.require("x", {"x"}), roles.require("y", {"y"})};
  if (place.empty() && time.empty())
    throw InputError(table.path(),
                     "no column is called 'time', or holds dates; " + columns.describe());

  for (const std::size_t column : roles.free()) {
    const auto is_sensor = [&](std::string_view cell) {
      return std::ranges::binary_search(readings.names, cell);
    };
    if (sensor.empty() && !holds_numbers(table, column) &&
        std::ranges::all_of(table.sample(column), is_sensor))
      sensor = {roles.assign("sensor", column)};
  }
  std::vector<std::vector<RowTime>> inputs(sensor.empty() ? 1 : readings.names.size());
  table.need(roles.taken());
  table.for_each([&](Row& row) {
    std::string name;
    for (const std::size_t column : sensor)
      name.append(name.empty() ? "" : "/").append(row.text(column));
    const auto found = std::ranges::lower_bound(readings.names, name);
    if (!sensor.empty() && (found == readings.names.end() || *found != name)) {
      row.fail(
          sensor.front(),
          "is no sensor of the readings; give --ignore-column FILE=COLUMN to ask every sensor");
    }
    std::vector<RowTime>& own = inputs[sensor.empty() ? 0 : found - readings.names.begin()];
    if (place.empty()) own.push_back(time.read(row));
    for (const std::size_t column : place) own.push_back({row.number(column), 0});
  });
  Queries queries{
      .at = {}, .starts = {0}, .dated = time.scale().dated, .files = {table.report(roles)}};
  if (place.empty()) check_times(table, time.final_scale(table), readings.scale);
  const double units =
      time.scale().unit && readings.scale.unit ? *time.scale().unit / *readings.scale.unit : 1;
  const bool month_first = time.is_month_first(table);
  for (const std::vector<RowTime>& own : inputs) {
    for (const RowTime& each : own) {
      const double input = month_first ? each.month_first : each.day_first;
      queries.at.push_back(queries.dated ? readings.scale.of_days(input) : input * units);
    }
    queries.starts.push_back(std::ssize(queries.at) / (place.empty() ? 1 : 2));
  }
  if (sensor.empty()) queries.starts.clear();
  return queries;
}

}  // namespace isokern::io
