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

constexpr std::uint32_t local_time = sign::first_free;
constexpr std::uint32_t zoned_time = 2 * local_time;
constexpr std::uint32_t offset_time = 4 * local_time;
constexpr std::uint32_t day_first = 8 * local_time;
constexpr std::uint32_t month_first = 16 * local_time;
constexpr std::uint32_t either_first = 32 * local_time;
constexpr std::uint32_t unzoned_date = 64 * local_time;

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

void TimeColumns::add_time_of_day(Row& row, std::size_t first, Date& date) const {
  if (first == columns_.size()) return;
  if (date.seconds != 0)
    row.fail(columns_.front(),
             "has a time of day, and so has another column; choose with --time-column");
  if (first + 1 == columns_.size() &&
      row.text(columns_[first]).find(':') != std::string_view::npos) {
    if (!add_clock(row.text(columns_[first]), date))
      row.fail(columns_[first], "is no time of day such as 12:30:00; give --date-format");
    return;
  }
  date.has_clock = true;
  for (int unit = 3600; first < columns_.size(); unit /= 60) {
    const std::size_t column = columns_[first++];
    const double count = row.number(column);
    if (count < 0 || count > (unit == 3600 ? 24 : 60))
      row.fail(column, "is no hour, minute or second; give --date-format or --time-column");
    date.fraction += count * unit;
  }
}

Date TimeColumns::read_parts(Row& row) const {
  const std::int64_t year = row.integer(columns_[0]);
  const std::size_t parts = std::min<std::size_t>(columns_.size(), 3);
  const auto day =
      day_number(year, row.integer(columns_[1]), parts == 3 ? row.integer(columns_[2]) : 1);
  if (year < 1000) row.fail(columns_[0], "is no year of four digits; give --date-format");
  if (!day)
    row.fail(columns_[parts - 1],
             "makes no real date as a year, month and day; for another form, give --date-format");
  Date date{day, day};
  add_time_of_day(row, parts, date);
  return date;
}

Date TimeColumns::read_date(Row& row) {
  if (form_ == Form::year_month_day) return read_parts(row);
  const std::size_t first = columns_.front();
  const std::string_view cell = row.text(first);
  std::optional<Date> date;
  if (!format_.pattern().empty()) {
    std::string text(cell);
    for (const std::size_t column : std::span(columns_).subspan(1))
      text.append(" ").append(row.text(column));
    date = format_.parse(text);
    if (date) return *date;
    if (!row.is_missing(first))
      row.fail(first, fmt::format("makes '{}', which is no real date in the format {}",
                                  text.substr(0, 80), format_.pattern()));
  }
  date = form_ == Form::compact_date ? parse_compact_date(cell) : parse_date(cell);
  if (!date && form_ == Form::compact_date) date = parse_date(cell);
  if (date) {
    add_time_of_day(row, 1, *date);
    return *date;
  }
  if (row.is_missing(first)) row.fail_as_missing(first);
  row.fail(first, parse_number(cell, true)
                      ? "mixes dates and numbers in one column; use one of them, or give "
                        "--time-unit if all are numbers"
                      : "is neither a number nor a real date such as 2024-03-01T12:30:00Z; for "
                        "another form, give --date-format");
}

void TimeColumns::check_against_earlier(Row& row, const Date& date) const {
  if (!date.day_first || !date.month_first) {
    if (row.noted(date.day_first ? month_first : day_first))
      row.fail(columns_.front(), "has the day and the month in another order than earlier dates");
    row.note(date.day_first ? day_first : month_first);
  } else if (date.day_first != date.month_first) {
    row.note(either_first);
  }
  if (scale_.zone) return;
  if (date.zone.value_or(0) != 0) row.note(offset_time);
  // A bare date beside times in UTC is how some programs write midnight.
  if (date.zone || date.has_clock) row.note(date.zone ? zoned_time : local_time);
  if (!date.zone) row.note(unzoned_date);
  if ((row.noted(zoned_time) && row.noted(local_time)) ||
      (row.noted(offset_time) && row.noted(unzoned_date))) {
    row.fail(
        columns_.back(),
        fmt::format(
            "names {} zone, unlike earlier times; give the zone of those without one with --zone",
            date.zone ? "a" : "no"));
  }
}

RowTime TimeColumns::read(Row& row) {
  if (empty()) return {0, 0};
  if (form_ == Form::number) {
    const std::size_t column = columns_.front();
    if (row.text(column).size() >= 8 && parse_date(row.text(column)))
      row.fail(column, "mixes dates and numbers in one column; use one of them");
    const double time =
        row.number(column) + 0.0;  // Adding 0 turns -0 into 0, which sorting could not tell apart.
    return {time, time};
  }
  const std::string_view cell = row.text(columns_.front());
  const std::string_view day(last_day_.data(), last_day_.size());
  Date& date = last_date_;
  if (!cell.starts_with(day) || !add_clock(cell.substr(day.size()), date)) {
    date = read_date(row);
    const bool has_usual_form = columns_.size() == 1 && format_.pattern().empty() &&
                                cell.size() > day.size() && (cell[10] == 'T' || cell[10] == ' ') &&
                                is_digit(cell[9]) && form_ == Form::date;
    last_day_ = {};
    if (has_usual_form) cell.copy(last_day_.data(), last_day_.size());
  }
  check_against_earlier(row, date);
  const std::int64_t either = date.day_first.value_or(date.month_first.value_or(0));
  const int zone = scale_.zone.value_or(0);
  return {date.days(either, zone), date.days(date.month_first.value_or(either), zone)};
}

bool TimeColumns::may_be_month_first(const Table& table) const {
  if (form_ != Form::date) return false;
  const auto cells = table.sample(columns_.front());
  return cells.empty() || std::ranges::any_of(cells, [](std::string_view cell) {
           return cell.find_first_of("/-") < 3;
         });
}

bool TimeColumns::is_month_first(const Table& table) const {
  const std::uint32_t signs = table.tally().signs & (day_first | month_first | either_first);
  if (signs != either_first) return (signs & month_first) != 0;
  const auto cells = table.sample(columns_.front());
  throw InputError(table.path(),
                   fmt::format("its dates, such as '{}', may have the day or the month first; give "
                               "--date-format, such as '%d/%m/%Y %H:%M'",
                               cells.empty() ? "01/02/2024" : cells.front()));
}

TimeScale TimeColumns::final_scale(const Table& table) const {
  TimeScale scale = scale_;
  scale.has_offsets = (table.tally().signs & offset_time) != 0;
  scale.has_local_times =
      (table.tally().signs & unzoned_date) != 0 && (table.tally().signs & zoned_time) == 0;
  return scale;
}

}  // namespace isokern::io
