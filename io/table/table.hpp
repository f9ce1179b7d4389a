#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/table/columns.hpp"
#include "io/table/layout.hpp"
#include "io/table/lines.hpp"

namespace isokern::io {

/// Streams the rows of a text table; docs/command-line.md lists the forms it takes. Every failure
/// throws an InputError that names the file, the line and the value.
///
///     Table table(path);
///     const std::size_t charge = table.columns().require({"charge", "adc"});
///     while (table.next()) charges.push_back(table.number(charge));
class Table {
 public:
  explicit Table(const std::string& path);

  /// A file with neither header nor rows has no columns.
  [[nodiscard]] const Columns& columns() const { return columns_; }
  /// Whether the column names may really be a title: a comment, or words between spaces.
  [[nodiscard]] bool names_may_be_prose() const { return layout_.names_may_be_prose; }

  /// The lines above the first row: comments, titles and the header.
  [[nodiscard]] std::span<const std::string> preamble() const {
    return std::span(first_lines_).first(layout_.first_row);
  }

  /// Moves to the next row; false at the end.
  bool next();

  /// Cells of the current row. Text is trimmed and unquoted, and valid until the next row.
  [[nodiscard]] std::string_view text(std::size_t column) const { return cells_[column]; }
  /// A finite number.
  [[nodiscard]] double number(std::size_t column);
  /// Whole numbers. `12.0` and `1.2e1` are too, but not where digits may have been lost.
  [[nodiscard]] std::int64_t integer(std::size_t column);
  [[nodiscard]] std::uint64_t id(std::size_t column);

  /// Throws "file:line: column NAME: 'VALUE' `complaint`" for the current row.
  [[noreturn]] void fail(std::size_t column, std::string_view complaint) const;

  /// Signs in the rows so far that the table is misread, each with its file and cure.
  [[nodiscard]] const std::vector<std::string>& doubts() const { return doubts_; }
  void doubt(std::string_view sign);
  /// Says that the columns are taken to be `order`, which is a doubt if they have names.
  void take_in_order(std::string_view order);

  [[nodiscard]] const std::string& path() const { return lines_.path(); }
  [[nodiscard]] std::int64_t line() const { return line_; }

 private:
  std::optional<std::string_view> next_line();
  void split_row(std::string_view line);
  void check_whole_table();
  void check_decimal_mark(std::size_t column);
  template <class Integer>
  Integer whole_number(std::size_t column);

  Lines lines_;
  std::vector<std::string> first_lines_;  ///< Read ahead for the layout, and then replayed.
  Layout layout_;
  Columns columns_;
  std::string row_;
  std::vector<std::string_view> cells_;
  std::int64_t line_ = 0;
  std::int64_t rows_ = 0;
  char decimal_mark_ = 0;
  /// Between semicolons, 1.234 beside 56 is ambiguous until some number shows a decimal mark.
  bool points_may_group_;
  struct Spellings {
    std::int64_t line_with_point = 0;
    bool whole = false;
  };
  std::vector<Spellings> spellings_;
  std::set<std::string> labels_of_totals_;
  std::int64_t last_total_line_ = 0;  ///< Of the last row that was the first with such a label.
  std::int64_t last_row_line_ = 0;
  bool doubted_quote_ = false;
  std::vector<std::string> doubts_;
};

}  // namespace isokern::io
