#pragma once

// Dates and durations in text.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace isokern::io {

inline constexpr double seconds_a_day = 86400;

/// A date as it was written, perhaps with a time of day and a zone.
struct Date {
  /// Days from 1970-01-01. 01/02/2024 is one day if days come first, and another if months do;
  /// 13/02/2024 is only the first. Most forms give both the same.
  std::optional<std::int64_t> day_first;
  std::optional<std::int64_t> month_first;
  int seconds = 0;
  double fraction = 0;
  bool has_clock = false;
  std::optional<int> zone = {};  ///< Minutes east of UTC.

  /// Days from 1970-01-01 UTC, through seconds, so that one instant is one number in any zone.
  [[nodiscard]] double days(std::int64_t day, int usual_zone) const {
    return (static_cast<double>(day) * seconds_a_day +
            (seconds - 60 * zone.value_or(usual_zone) + fraction)) /
           seconds_a_day;
  }
};

/// Nothing if there is no such day.
std::optional<std::int64_t> day_number(std::int64_t year, std::int64_t month, std::int64_t day);

/// Reads 2024-03-01, 2024/03/01, 2024-03, 13.03.2024 or 3/13/2024; then perhaps T or a space, and
/// what `add_clock` reads. Nothing if it is no such text, or no real date.
std::optional<Date> parse_date(std::string_view text);
/// Reads 20240301 and then perhaps T, and two digits each for the hour, the minute and the second.
std::optional<Date> parse_compact_date(std::string_view text);
/// Reads 12:30, perhaps with seconds, a fraction, AM or PM, and a zone, into `date`.
bool add_clock(std::string_view text, Date& date);
/// Z, UTC, +01, +0100 or +01:00, as minutes east.
std::optional<int> parse_zone(std::string_view text);

/// Reads dates by a pattern such as "%d/%m/%y %H:%M". Each thread needs its own copy.
class DateFormat {
 public:
  explicit DateFormat(std::string pattern);
  DateFormat(const DateFormat& other) : DateFormat(other.pattern_) {}
  DateFormat& operator=(const DateFormat&) = delete;
  ~DateFormat();

  [[nodiscard]] const std::string& pattern() const { return pattern_; }
  std::optional<Date> parse(std::string_view text);

 private:
  struct Stream;
  std::string pattern_;
  std::unique_ptr<Stream> stream_;
};

/// 2024-03-01 or, `with_time`, 2024-03-01T12:30:15Z, with microseconds where there are any.
std::string format_date(double days, bool with_time);

/// The seconds in a unit such as s, min, h or days.
std::optional<double> parse_time_unit(std::string_view text);
/// The seconds in a number with such a unit, as 6h is.
std::optional<double> parse_duration(std::string_view text);

}  // namespace isokern::io
