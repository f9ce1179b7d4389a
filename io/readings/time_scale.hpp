#pragma once

#include <optional>
#include <string>
#include <vector>

namespace isokern::io {

/// What the user has said of times.
struct TimeOptions {
  std::optional<double> unit = {};  ///< The seconds in one of a column of plain numbers.
  std::optional<int> zone = {};     ///< Minutes east of UTC, for times that name no zone.
};

/// What the times of some readings are, and so what a time or a length that the user gives means.
/// Dates become days from 1970-01-01 UTC, and numbers stay as they are.
struct TimeScale {
  bool dated = false;
  std::optional<double> unit = {};  ///< In seconds, if it is known.
  bool from_1970 = false;           ///< So dates, and numbers such as 1709251200.
  std::optional<int> zone = {};     ///< That of TimeOptions.
  bool has_offsets = false;         ///< Some dates named a zone other than UTC.
  bool has_local_times = false;     ///< Some named none.

  /// A number, a date, or a number with a unit. Throws InvalidArgument, which names `option`.
  [[nodiscard]] double time_of(const std::string& option, const std::string& text) const;
  /// A number, perhaps with a unit. Throws likewise.
  [[nodiscard]] double length_of(const std::string& option, const std::string& text) const;
  /// The time of an instant, given in days from 1970.
  [[nodiscard]] double of_days(double days) const;
  /// Throws InvalidArgument if `what`, whose zone is `its_zone`, may be in another than the
  /// readings.
  void require_same_zone(const std::string& what, std::optional<int> its_zone) const;
};

/// Whether `text` is one that `time_of` may take.
bool is_time(const std::string& text);

}  // namespace isokern::io
