#include "io/table/dates.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cmath>

namespace isokern::io {
namespace {

namespace chrono = std::chrono;

/// Takes a text apart from the front.
struct Scanner {
  std::string_view rest;
  bool valid = true;

  bool skip(std::string_view word) {
    if (!rest.starts_with(word)) return false;
    rest.remove_prefix(word.size());
    return true;
  }

  void expect(std::string_view word) { valid &= skip(word); }

  [[nodiscard]] bool at_digit() const { return !rest.empty() && rest[0] >= '0' && rest[0] <= '9'; }

  int digits(int fewest, int most, int largest) {
    int value = 0;
    int count = 0;
    for (; count < most && at_digit(); ++count, rest.remove_prefix(1)) {
      value = 10 * value + (rest[0] - '0');
    }
    valid &= count >= fewest && value <= largest;
    return value;
  }
};

/// Seconds from midnight UTC.
double scan_time(Scanner& text) {
  int minutes = 60 * text.digits(1, 2, 24);
  text.expect(":");
  minutes += text.digits(2, 2, 59);
  const int seconds = text.skip(":") ? text.digits(2, 2, 60) : 0;
  double fraction = 0;
  if (text.skip(".") || text.skip(",")) {
    for (double place = 10; text.at_digit(); place *= 10) fraction += text.digits(1, 1, 9) / place;
  }
  text.valid &= minutes < 24 * 60 || (minutes == 24 * 60 && seconds == 0 && fraction == 0);
  text.skip(" ");
  if (const int east = text.skip("+") ? 1 : (text.skip("-") ? -1 : 0); east != 0) {
    minutes -= east * 60 * text.digits(2, 2, 23);
    if (text.skip(":") || text.at_digit()) minutes -= east * text.digits(2, 2, 59);
  } else if (!text.skip("Z")) {
    text.skip("UTC");
  }
  return 60 * minutes + seconds + fraction;
}

}  // namespace

std::optional<double> parse_date(std::string_view text) {
  Scanner scanner{text};
  const chrono::year year(scanner.digits(4, 4, 9999));
  const char* separator = scanner.rest.starts_with('/') ? "/" : "-";
  scanner.expect(separator);
  const chrono::month month(scanner.digits(1, 2, 12));
  scanner.expect(separator);
  const chrono::year_month_day date(year, month, chrono::day(scanner.digits(1, 2, 31)));
  const double seconds = scanner.skip("T") || scanner.skip(" ") ? scan_time(scanner) : 0;
  if (!scanner.valid || !scanner.rest.empty() || !date.ok()) return std::nullopt;
  // Through seconds, so that one instant is one number in whatever zone it is written.
  const auto days = static_cast<double>(chrono::sys_days(date).time_since_epoch().count());
  return (days * 86400 + seconds) / 86400;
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

}  // namespace isokern::io
