#pragma once

#include <array>
#include <optional>
#include <vector>

#include "io/readings/dates.hpp"
#include "io/readings/time_scale.hpp"
#include "io/table/table.hpp"

namespace isokern::io {

/// A row's time. They differ only for a date such as 01/02/2024.
struct RowTime {
  double day_first;
  double month_first;
};

/// Reads the times of a table, from one column or several. Each thread needs its own copy.
class TimeColumns {
 public:
  /// Takes the columns chosen for the role "time", or finds them. Throws InputError if several
  /// could be the time.
  TimeColumns(const Table& table, Roles& roles, const TimeOptions& options);

  /// Whether the table has no time, and so every row's is 0.
  [[nodiscard]] bool empty() const { return columns_.empty(); }
  [[nodiscard]] const std::vector<std::size_t>& columns() const { return columns_; }
  /// As far as the first rows show it.
  [[nodiscard]] const TimeScale& scale() const { return scale_; }

  RowTime read(Row& row);
  /// Whether the first rows have a date such as 01/02/2024, or none at all.
  [[nodiscard]] bool may_be_month_first(const Table& table) const;

  /// After all rows: which of the two times counts. Throws InputError if nothing tells.
  [[nodiscard]] bool is_month_first(const Table& table) const;
  [[nodiscard]] TimeScale final_scale(const Table& table) const;

 private:
  enum class Form { number, date, compact_date, year_month_day };

  void find_by_name(const Table& table, Roles& roles);
  void choose_form(const Table& table, const TimeOptions& options);
  void choose_unit(const Table& table);
  /// Takes one that the name of the column states, and refuses a column of zones.
  void find_zone(const Table& table, const Roles& roles);
  [[nodiscard]] Date read_date(Row& row);
  [[nodiscard]] Date read_parts(Row& row) const;
  void add_time_of_day(Row& row, std::size_t first, Date& date) const;
  void check_against_earlier(Row& row, const Date& date) const;

  std::vector<std::size_t> columns_;
  Form form_ = Form::number;
  DateFormat format_;
  TimeScale scale_;
  /// The start of the last cell with a time of day, as in "2024-03-01T", and what it means.
  std::array<char, 11> last_day_{};
  Date last_date_;
};

/// Whether the first rows have dates in a column.
bool holds_dates(const Table& table, std::size_t column);

}  // namespace isokern::io
