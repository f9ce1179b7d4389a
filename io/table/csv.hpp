#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "io/output.hpp"

namespace isokern::io {

/// Text that came from an input. It is quoted, and gets a leading apostrophe if a spreadsheet would
/// run it as a formula.
struct UserText {
  std::string_view text;
};

/// Writes CSV rows: integers as integers, floats in the shortest form that reads back exactly.
class CsvWriter {
 public:
  explicit CsvWriter(Output& output) : output_(&output), row_(own_) {}
  /// Appends the rows to `text`.
  explicit CsvWriter(std::string& text) : row_(text) {}
  CsvWriter(const CsvWriter&) = delete;
  CsvWriter& operator=(const CsvWriter&) = delete;

  /// Appends cells to the current row.
  template <class... Cells>
  void add(const Cells&... cells) {
    ((append(cells), row_ += ','), ...);
  }

  /// Appends cells, if any, and ends the row, which must not be empty.
  template <class... Cells>
  void row(const Cells&... cells) {
    add(cells...);
    row_.back() = '\n';
    if (output_ == nullptr) return;
    output_->write(row_);
    row_.clear();
  }

 private:
  /// A word of our own, such as a column name or a status, written as it is.
  void append(std::string_view word) { row_ += word; }
  void append(UserText cell);
  void append(double value);
  void append(float value);
  void append(std::int64_t value);
  void append(std::uint64_t value);
  template <std::integral Integer>
  void append(Integer value) {
    append(static_cast<std::int64_t>(value));
  }

  Output* output_ = nullptr;
  std::string own_;
  std::string& row_;
};

}  // namespace isokern::io
