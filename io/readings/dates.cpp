#include "io/readings/dates.hpp"

#include <date/date.h>
#include <fmt/format.h>

#include <cmath>
#include <sstream>

#include "io/table/cells.hpp"

namespace isokern::io {
namespace {

namespace chrono = std::chrono;

/// Takes a text apart from the front. The usual forms are read here, since a stream takes twenty
/// times as long.
struct Scanner {
  std::string_view rest;
  bool valid = true;

  bool skip(std::string_view word) {
    if (!rest.starts_with(word)) return false;
    rest.remove_prefix(word.size());
    return true;
  }

  void expect(std::string_view word) { valid &= skip(word); }

  [[nodiscard]] bool at_digit() const { return !rest.empty() && is_digit(rest[0]); }
  [[nodiscard]] bool is_done() const { return valid && rest.empty(); }

  int digits(int fewest, int most, int largest) {
    int value = 0;
    int count = 0;
    for (; count < most && at_digit(); ++count, rest.remove_prefix(1))
      value = 10 * value + (rest[0] - '0');
    valid &= count >= fewest && value <= largest;
    return value;
  }

  double fraction() {
    double sum = 0;
    if (!skip(".") && !skip(",")) return sum;
    valid &= at_digit();
    for (double place = 10; at_digit(); place *= 10) sum += digits(1, 1, 9) / place;
    return sum;
  }

  std::optional<int> zone() {
    const bool is_utc = skip("Z") || skip("UTC") || skip("GMT");
    const int east = skip("+") ? 1 : (skip("-") ? -1 : 0);
    if (east == 0) return is_utc ? std::optional(0) : std::nullopt;
    const int minutes = 60 * digits(2, 2, 23);
    return east * (minutes + (skip(":") || at_digit() ? digits(2, 2, 59) : 0));
  }
};

bool is_within_a_day(const Date& date) { return date.seconds + date.fraction <= seconds_a_day; }

}  // namespace

std::optional<std::int64_t> day_number(std::int64_t year, std::int64_t month, std::int64_t day) {
  if (year < 0 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 31)
    return std::nullopt;
  const auto found =
      date::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
  if (!found.ok()) return std::nullopt;
  return date::sys_days(found).time_since_epoch().count();
}

std::optional<int> parse_zone(std::string_view text) {
  Scanner scanner{text};
  const auto zone = scanner.zone();
  return scanner.is_done() ? zone : std::nullopt;
}

bool add_clock(std::string_view text, Date& date) {
  Scanner scanner{text};
  int hour = scanner.digits(1, 2, 24);
  scanner.expect(":");
  const int minute = scanner.digits(2, 2, 59);
  const bool has_seconds = scanner.skip(":");
  const int second = has_seconds ? scanner.digits(2, 2, 60) : 0;
  date.fraction = scanner.fraction() * (has_seconds ? 1 : 60);  // It is of the last unit written.
  scanner.skip(" ");
  if (const bool is_late = scanner.skip("PM") || scanner.skip("pm");
      is_late || scanner.skip("AM") || scanner.skip("am")) {
    scanner.valid &= hour >= 1 && hour <= 12;
    hour = hour % 12 + (is_late ? 12 : 0);
    scanner.skip(" ");
  }
  date.seconds = 3600 * hour + 60 * minute + second;
  date.has_clock = true;
  date.zone = scanner.zone();
  if (date.zone) static_cast<void>(scanner.skip(" UTC"));
  return scanner.is_done() && (hour < 24 || is_within_a_day(date));
}

std::optional<Date> parse_date(std::string_view text) {
  Scanner scanner{text};
  const int first = scanner.digits(1, 4, 9999);
  const bool starts_with_year = text.size() - scanner.rest.size() == 4;
  const std::string_view mark = scanner.rest.substr(0, 1);
  if (mark != "-" && mark != "/" && mark != ".") return std::nullopt;
  scanner.expect(mark);
  const int second = scanner.digits(1, 2, 31);
  Date date;
  if (starts_with_year && mark == "-" && text.size() == 7 && scanner.rest.empty()) {
    date.day_first = date.month_first = day_number(first, second, 1);
  } else if (scanner.expect(mark); starts_with_year) {
    date.day_first = date.month_first = day_number(first, second, scanner.digits(1, 2, 31));
  } else {
    const int year = scanner.digits(4, 4, 9999);
    date.day_first = day_number(year, second, first);
    date.month_first = mark == "." ? date.day_first : day_number(year, first, second);
  }
  if (!scanner.valid || (!date.day_first && !date.month_first)) return std::nullopt;
  if (scanner.rest.empty()) return date;
  const bool has_clock = (scanner.skip("T") || scanner.skip(" ") || scanner.skip(", ")) &&
                         add_clock(trim(scanner.rest), date);
  return has_clock ? std::optional(date) : std::nullopt;
}

std::optional<Date> parse_compact_date(std::string_view text) {
  Scanner scanner{text};
  const int year = scanner.digits(4, 4, 2099);
  const int month = scanner.digits(2, 2, 12);
  Date date;
  date.day_first = date.month_first = day_number(year, month, scanner.digits(2, 2, 31));
  const bool is_marked = scanner.skip("T");
  for (const int unit : {3600, 60, 1}) {
    if (!scanner.at_digit()) break;
    date.seconds += unit * scanner.digits(2, 2, unit == 3600 ? 24 : 59);
    date.has_clock = true;
  }
  if (is_marked) date.zone = scanner.zone();
  // Seconds from 1970 start with 0 to 17 until 2027, and with under 185 until 2028.
  const bool is_date = scanner.is_done() && date.day_first && is_within_a_day(date) &&
                       year >= (date.has_clock ? 1850 : 1700);
  return is_date ? std::optional(date) : std::nullopt;
}

struct DateFormat::Stream : std::istringstream {};

DateFormat::DateFormat(std::string pattern) : pattern_(std::move(pattern)) {
  // Python's patterns name the fraction, which %S reads here.
  if (const std::size_t at = pattern_.find("%S.%f"); at != std::string::npos)
    pattern_.erase(at + 2, 3);
}

DateFormat::~DateFormat() = default;

std::optional<Date> DateFormat::parse(std::string_view text) {
  if (!stream_) stream_ = std::make_unique<Stream>();
  stream_->clear();
  stream_->str(std::string(text));
  date::fields<chrono::nanoseconds> fields;
  auto offset = chrono::minutes::min();
  date::from_stream(*stream_, pattern_.c_str(), fields, static_cast<std::string*>(nullptr),
                    &offset);
  if (fields.ymd.day() == date::day(0)) fields.ymd = fields.ymd.year() / fields.ymd.month() / 1;
  if (stream_->fail() || stream_->rdbuf()->in_avail() > 0 || !fields.ymd.ok() ||
      !fields.tod.in_conventional_range())
    return std::nullopt;
  const std::int64_t day = date::sys_days(fields.ymd).time_since_epoch().count();
  const chrono::nanoseconds time = fields.tod.to_duration();
  const auto seconds = chrono::floor<chrono::seconds>(time);
  return Date{day,
              day,
              static_cast<int>(seconds.count()),
              static_cast<double>((time - seconds).count()) / 1e9,
              fields.has_tod,
              offset == chrono::minutes::min() ? std::nullopt : std::optional<int>(offset.count())};
}

std::string format_date(double days, bool with_time) {
  const double whole = std::floor(days);
  const auto instant = chrono::sys_days(chrono::days(std::llround(whole))) +
                       chrono::microseconds(std::llround((days - whole) * 86400e6));
  const auto midnight = chrono::floor<chrono::days>(instant);
  const chrono::year_month_day date(midnight);
  std::string text =
      fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                  static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  if (!with_time) return text;
  const chrono::hh_mm_ss time(instant - midnight);
  text += fmt::format("T{:02}:{:02}:{:02}", time.hours().count(), time.minutes().count(),
                      time.seconds().count());
  if (time.subseconds().count() != 0) text += fmt::format(".{:06}", time.subseconds().count());
  return text + 'Z';
}

std::optional<double> parse_time_unit(std::string_view text) {
  constexpr std::pair<std::string_view, double> units[] = {{"ns", 1e-9},
                                                           {"us", 1e-6},
                                                           {"ms", 1e-3},
                                                           {"s", 1},
                                                           {"sec", 1},
                                                           {"second", 1},
                                                           {"min", 60},
                                                           {"minute", 60},
                                                           {"h", 3600},
                                                           {"hr", 3600},
                                                           {"hour", 3600},
                                                           {"d", seconds_a_day},
                                                           {"day", seconds_a_day},
                                                           {"w", 7 * seconds_a_day},
                                                           {"week", 7 * seconds_a_day},
                                                           {"y", 365.25 * seconds_a_day},
                                                           {"yr", 365.25 * seconds_a_day},
                                                           {"year", 365.25 * seconds_a_day}};
  if (text.size() > 3 && text.ends_with('s')) text.remove_suffix(1);
  for (const auto& [word, seconds] : units) {
    if (spells(text, word)) return seconds;
  }
  return std::nullopt;
}

std::optional<double> parse_duration(std::string_view text) {
  const std::size_t end = text.find_last_of("0123456789.") + 1;
  const auto number = parse_number(text.substr(0, end));
  const auto unit = parse_time_unit(trim(text.substr(end)));
  if (!number || !unit || !std::isfinite(*number * *unit)) return std::nullopt;
  return *number * *unit;
}

}  // namespace isokern::io
