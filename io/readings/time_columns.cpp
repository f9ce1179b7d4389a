// Which columns hold the time, and in what form. time_cells.cpp reads them.

#include "io/readings/time_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/error.hpp"

namespace isokern::io {
namespace {

const Aliases date_names{"date", "datum", "mess_datum"};
const Aliases time_names{"time", "day",   "t",          "timestamp", "datetime",
                         "date", "datum", "mess_datum", "zeit",      "uhrzeit"};
/// These are the time only where none of those is.
const Aliases rarer_names{"last_changed", "last_updated", "created_at",   "ts",       "epoch",
                          "unix_time",    "time_utc",     "datetime_utc", "date_utc", "time_s",
                          "time_ms",      "time_min",     "time_h",       "t_s",      "seconds",
                          "minutes",      "hours",        "days",         "mjd",      "jd",
                          "hour",         "year"};
const Aliases year_names{"year", "yr", "yyyy"};
const Aliases month_names{"month", "mo"};
const Aliases day_names{"day", "dy", "dd"};
const Aliases hour_names{"hour", "hr", "hh"};
const Aliases minute_names{"minute", "mn"};
const Aliases second_names{"second", "sec", "ss"};
const std::array clock_names{hour_names, minute_names, second_names};

bool all_in_sample(const Table& table, std::size_t column, const auto& test) {
  const auto cells = table.sample(column);
  return !cells.empty() && std::ranges::all_of(cells, test);
}

bool holds_compact_dates(const Table& table, std::size_t column) {
  return all_in_sample(table, column,
                       [](std::string_view cell) { return parse_compact_date(cell).has_value(); });
}

bool holds_clocks(const Table& table, std::size_t column) {
  const auto cells = table.sample(column);
  Date ignored;
  return cells.empty() || add_clock(cells.front(), ignored);
}

[[noreturn]] void refuse_several(const Table& table) {
  throw InputError(
      table.path(),
      "several columns could be the time: " + table.columns().describe() +
          "; choose with --time-column, and give --date-format if it is a date in an unusual form");
}

}  // namespace

bool holds_dates(const Table& table, std::size_t column) {
  return holds_compact_dates(table, column) ||
         all_in_sample(table, column,
                       [](std::string_view cell) { return parse_date(cell).has_value(); });
}

TimeColumns::TimeColumns(const Table& table, Roles& roles, const TimeOptions& options)
    : columns_(roles.chosen("time", 6)), format_(table.options().date_format) {
  if (!roles.is_chosen("time")) find_by_name(table, roles);
  for (const std::size_t column : columns_) roles.assign("time", column);
  scale_.zone = options.zone;
  if (empty()) return;
  choose_form(table, options);
  if (scale_.dated) find_zone(table, roles);
  if (scale_.dated || roles.is_chosen("time")) return;
  for (const std::size_t column : roles.free()) {
    const auto cells = table.sample(column);
    if (holds_dates(table, column) &&
        std::ranges::count(cells, cells.front()) < std::ssize(cells) && !scale_.from_1970)
      refuse_several(table);
  }
}

void TimeColumns::find_by_name(const Table& table, Roles& roles) {
  const Columns& columns = table.columns();
  const std::vector<std::size_t> free = roles.free();
  const auto called = [&](Aliases names) {
    std::vector<std::size_t> found;
    std::ranges::copy_if(free, std::back_inserter(found),
                         [&](std::size_t k) { return is_among(columns.key(k), names); });
    return found;
  };
  const auto add_while_present = [&](std::span<const Aliases> parts) {
    for (const Aliases names : parts) {
      if (called(names).size() != 1) return;
      columns_.push_back(called(names).front());
    }
  };
  columns_ = called(time_names);
  const auto is_day = [&](std::size_t k) { return is_among(columns.key(k), day_names); };
  const bool has_whole_date =
      std::ranges::any_of(columns_, [&](std::size_t k) { return holds_dates(table, k); });
  if (!called(month_names).empty() && !called(year_names).empty() && !has_whole_date) {
    // Beside these, T is a temperature.
    std::erase_if(columns_, [&](std::size_t k) { return is_day(k) || columns.key(k) == "t"; });
    const std::vector<std::size_t> clocks = std::exchange(columns_, {});
    add_while_present(std::array{year_names, month_names, day_names});
    if (columns_.size() < 2 || clocks.size() > (columns_.size() == 3 ? 1 : 0))
      refuse_several(table);
    if (columns_.size() == 3 && clocks.empty()) add_while_present(clock_names);
    if (!clocks.empty() && !holds_clocks(table, columns_.emplace_back(clocks.front())))
      refuse_several(table);
    return;
  }
  if (has_whole_date)
    std::erase_if(columns_,
                  [&](std::size_t k) { return columns.name(k) == "T" && !holds_dates(table, k); });
  if (columns_.size() == 2) {
    if (!is_among(columns.key(columns_[0]), date_names) && !is_day(columns_[0]))
      std::swap(columns_[0], columns_[1]);
    const bool starts_with_date =
        is_among(columns.key(columns_[0]), date_names) || holds_dates(table, columns_[0]);
    if (starts_with_date && (holds_clocks(table, columns_[1]) || !format_.pattern().empty()))
      return;
  }
  if (columns_.empty()) {
    if (const auto column = columns.find(rarer_names); column && roles.is_free(*column))
      columns_ = {*column};
  }
  if (columns_.empty() ||
      (is_among(columns.key(columns_[0]), {"hour", "year"}) && columns_.size() == 1)) {
    std::vector<std::size_t> dated;
    std::ranges::copy_if(free, std::back_inserter(dated),
                         [&](std::size_t k) { return holds_dates(table, k); });
    if (!dated.empty()) columns_ = dated;
  }
  if (columns_.size() > 1) refuse_several(table);
  if (columns_.empty()) return;
  if (!holds_dates(table, columns_[0])) {
    // A day or an hour that starts again in each month or day is no time by itself.
    const bool is_part = is_day(columns_[0]) || columns.key(columns_[0]) == "hour";
    if (is_part && !(called(month_names).empty() && called(year_names).empty()))
      refuse_several(table);
  } else if (const auto first = table.sample(columns_[0]).front();
             first.size() <= 10 && !parse_compact_date(first).value_or(Date{}).has_clock) {
    add_while_present(clock_names);
  }
}

void TimeColumns::choose_form(const Table& table, const TimeOptions& options) {
  const std::size_t first = columns_.front();
  const auto cells = table.sample(first);
  const bool is_numeric = !cells.empty() && parse_number(cells.front(), true);
  if (!format_.pattern().empty() ||
      (!is_numeric && !parse_compact_date(cells.empty() ? "" : cells.front()))) {
    form_ = Form::date;
  } else if (!options.unit && (!is_numeric || holds_compact_dates(table, first) ||
                               (is_among(table.columns().key(first), date_names) &&
                                parse_compact_date(cells.front())))) {
    form_ = Form::compact_date;
  } else if (columns_.size() > 1) {
    form_ = Form::year_month_day;
  }
  scale_.dated = scale_.from_1970 = form_ != Form::number;
  scale_.unit = scale_.dated ? seconds_a_day : options.unit;
  if (scale_.dated) return;
  const auto has_six_digits = [](std::string_view cell) {
    return cell.size() == 6 && std::ranges::all_of(cell, is_digit);
  };
  if (!options.unit && is_among(table.columns().key(first), date_names) &&
      all_in_sample(table, first, has_six_digits)) {
    throw InputError(table.path(),
                     fmt::format("its dates, such as '{}', have six digits; give --date-format "
                                 "%Y%m or %y%m%d, or --time-unit if they are numbers",
                                 cells.front()));
  }
  choose_unit(table);
}

void TimeColumns::find_zone(const Table& table, const Roles& roles) {
  const Columns& columns = table.columns();
  const std::string name = columns.name(columns_.back());
  if (const std::size_t at = std::min(name.find("GMT"), name.find("UTC"));
      !scale_.zone && at != std::string::npos) {
    const auto zone =
        parse_zone(name.substr(at, name.find_first_not_of("0123456789+-:", at + 3) - at));
    if (zone != 0) scale_.zone = zone;
  }
  for (const std::size_t column : roles.free()) {
    const auto is_utc = [](std::string_view cell) { return cell == "0" || parse_zone(cell) == 0; };
    const bool is_zone = is_among(columns.key(column), {"tz", "tz_cd", "timezone", "utc_offset"}) &&
                         !scale_.zone && !all_in_sample(table, column, is_utc);
    if (!is_zone && columns.key(column) != "ampm") continue;
    throw InputError(table.path(),
                     fmt::format("column {} belongs to the time; add it to --time-column with a "
                                 "--date-format that has {}, or give {}--ignore-column",
                                 columns.name(column), is_zone ? "%z" : "%I and %p",
                                 is_zone ? "--zone or " : ""));
  }
}

void TimeColumns::choose_unit(const Table& table) {
  const std::size_t column = columns_.front();
  const std::string name = table.columns().name(column);
  std::vector<std::string> words = words_of(name);
  std::erase(words, "");
  if (!scale_.unit) scale_.unit = parse_time_unit(table.columns().unit(column));
  if (!scale_.unit && !words.empty()) scale_.unit = parse_time_unit(words.back());
  if (!scale_.unit && is_among(name, {"mjd", "jd"})) scale_.unit = seconds_a_day;
  for (const double unit : {1.0, 1e-3, 1e-6, 1e-9}) {
    // From 1973 to 2096.
    const auto is_recent = [&](std::string_view cell) {
      const double seconds = parse_number(cell, true).value_or(0) * unit;
      return seconds >= 1e8 && seconds < 4e9;
    };
    if (scale_.unit.value_or(unit) != unit || !all_in_sample(table, column, is_recent)) continue;
    scale_.unit = unit;
    scale_.from_1970 = true;
  }
}

}  // namespace isokern::io
