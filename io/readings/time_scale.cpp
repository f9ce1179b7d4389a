#include "io/readings/time_scale.hpp"

#include <cmath>
#include <isokern/core/error.hpp>

#include "io/readings/dates.hpp"
#include "io/table/cells.hpp"

namespace isokern::io {

using detail::require;

bool is_time(const std::string& text) {
  return parse_date(text) || parse_duration(text) ||
         std::isfinite(parse_number(text).value_or(NAN));
}

double TimeScale::of_days(double days) const {
  return dated ? days : std::round(days * (seconds_a_day * 1e6)) / 1e6 / unit.value_or(1);
}

void TimeScale::require_same_zone(const std::string& what, std::optional<int> its_zone) const {
  if (zone) return;
  require(its_zone || !has_offsets, what,
          " names no zone, but the readings do; add one such as +09:00 or Z to its time of day, or "
          "give --zone");
  require(its_zone.value_or(0) == 0 || !has_local_times, what,
          " names a zone, but the readings do not; give theirs with --zone");
}

double TimeScale::time_of(const std::string& option, const std::string& text) const {
  require(is_time(text), option, " has '", text,
          "', expected a finite number, a date such as 2024-03-01, or a time such as 6h");
  const std::string what = option + " " + text;
  if (const auto date = parse_date(text)) {
    require(from_1970, what, " is a date, but the times of the readings are plain numbers");
    require(!date->day_first || !date->month_first || date->day_first == date->month_first, what,
            " may have the day or the month first; write it as 2024-03-01");
    require_same_zone(what, date->zone);
    return of_days(
        date->days(date->day_first.value_or(date->month_first.value_or(0)), zone.value_or(0)));
  }
  // 2024 and 20240301 are no counts of days that anyone means.
  const double number = parse_number(text).value_or(NAN);
  require(!dated || (number >= 1e4 && number < 1e7), "the readings have dates, so write ", what,
          " as a date such as 2024-03-01");
  return length_of(option, text);
}

double TimeScale::length_of(const std::string& option, const std::string& text) const {
  if (const auto number = parse_number(text); number && std::isfinite(*number)) return *number;
  const auto seconds = parse_duration(text);
  require(seconds.has_value(), option, " has '", text,
          "', expected a finite number, perhaps with a unit: ns, us, ms, s, min, h, d, w or y");
  require(unit.has_value(), option, " ", text,
          " has a unit, but that of the readings' times is not known; give --time-unit");
  return seconds.value_or(0) / unit.value_or(1);
}

}  // namespace isokern::io
