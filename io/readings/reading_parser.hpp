#pragma once

// From one row of a table to its readings.

#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "io/readings/gathered.hpp"
#include "io/readings/reading_columns.hpp"
#include "io/readings/sorter.hpp"

namespace isokern::io {

/// Makes a record of doubles for each reading of a row: its series, its two times, its value, and
/// then the row's `shared_` numbers, which are its noise, its place and a hash of each other
/// column.
class ReadingParser {
 public:
  static constexpr std::size_t own_numbers = 4;

  ReadingParser(const Table& table, const ReadingColumns& at, std::string file_name, Range range)
      : table_(table), at_(at), time_(at.time), file_name_(std::move(file_name)), range_(range) {}

  void operator()(Row& row, Part& part) {
    const RowTime time = time_.read(row);
    bool has_shared = false;
    for (const std::size_t column : at_.values) {
      const double series = part.labels[0].number(label(row, column));
      const double value = row.number_or_nan(column) + 0.0;
      if (!range_.has(time.day_first) && !range_.has(time.month_first)) continue;
      if (!has_shared && !std::isnan(value)) read_shared(row);
      has_shared |= !std::isnan(value);
      shared_.resize((at_.noise ? 1 : 0) + at_.place.size() + at_.others.size());
      part.add(std::array<double, own_numbers>{series, time.day_first, time.month_first, value});
      for (const double number : shared_) part.add(number);
    }
  }

 private:
  std::string_view label(const Row& row, std::size_t value_column) {
    const bool is_one_cell = at_.sensor.size() == 1 && at_.values.size() == 1 &&
                             at_.known_keys.empty() && file_name_.empty();
    if (is_one_cell && !table_.options().missing.is_empty_or_added(row.text(at_.sensor.front())))
      return row.text(at_.sensor.front());
    label_ = file_name_;
    const auto add = [&](std::string_view word) {
      label_.append(label_.empty() ? "" : "/").append(word);
    };
    for (const std::size_t column : at_.sensor) {
      if (table_.options().missing.is_empty_or_added(row.text(column)))
        row.fail(column,
                 "is missing; name the sensor, or give --skip-missing to leave out such rows");
      add(row.text(column));
    }
    if (at_.values.size() > 1 || label_.empty())
      add(table_.columns().named() ? table_.columns().name(value_column)
          : at_.values.size() > 1  ? std::to_string(value_column + 1)
                                   : "value");
    for (const std::size_t column : at_.known_keys) (label_ += key_mark).append(row.text(column));
    return label_;
  }

  void read_shared(Row& row) {
    shared_.clear();
    if (at_.noise) {
      const double noise = row.number(*at_.noise);
      if (noise < 0 ||
          shared_.emplace_back(at_.noise_is_sigma ? noise * noise : noise + 0.0) > 1e100)
        row.fail(*at_.noise, "is no noise from 0 to 1e100");
    }
    for (const std::size_t column : at_.place) shared_.push_back(row.number(column) + 0.0);
    for (const std::size_t column : at_.others)
      shared_.push_back(
          static_cast<std::uint32_t>(std::hash<std::string_view>()(row.text(column))) | 1U);
  }

  const Table& table_;
  const ReadingColumns& at_;
  TimeColumns time_;
  std::string file_name_;
  Range range_;
  std::string label_;
  std::vector<double> shared_;
};

}  // namespace isokern::io
