// The time of each row, and what the rows together show of their zones and order of day and month.

#include <fmt/format.h>

#include <algorithm>

#include "io/error.hpp"
#include "io/readings/time_columns.hpp"

namespace isokern::io {
namespace {

constexpr std::uint32_t local_time = sign::first_free;
constexpr std::uint32_t zoned_time = 2 * local_time;
constexpr std::uint32_t offset_time = 4 * local_time;
constexpr std::uint32_t day_first = 8 * local_time;
constexpr std::uint32_t month_first = 16 * local_time;
constexpr std::uint32_t either_first = 32 * local_time;
constexpr std::uint32_t unzoned_date = 64 * local_time;

}  // namespace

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
