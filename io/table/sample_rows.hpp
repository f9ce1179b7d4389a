#pragma once

// The first lines of a text table, cut into cells, from which its layout is worked out.

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "io/table/layout.hpp"

namespace isokern::io {

/// A line that is neither blank nor a comment, without its trailing empty cells.
struct SampleRow {
  std::size_t line = 0;
  std::size_t width = 0;  ///< With those cells.
  Cells cells;
  std::vector<bool> is_value;  ///< A number, a date or the like: what no column is called.
  std::ptrdiff_t numbers = 0;

  [[nodiscard]] std::ptrdiff_t values() const { return std::ranges::count(is_value, true); }
  [[nodiscard]] std::ptrdiff_t filled() const {
    return std::ssize(cells) - std::ranges::count(cells, "");
  }
  [[nodiscard]] bool is_rule() const {
    return std::ranges::all_of(cells, [](const std::string& cell) {
      return cell.find_first_not_of("-=") == std::string::npos;
    });
  }
};
using SampleRows = std::span<const SampleRow>;

/// The first lines of a file, as rows.
struct SampleLines {
  std::span<const std::string> text;
  const TableOptions& options;
  bool has_numbered_rows = true;

  [[nodiscard]] bool is_value(std::string_view cell) const {
    if (cell.find_first_not_of('-') == std::string_view::npos) return false;
    const bool is_date =
        is_digit(cell.front()) &&
        cell.find_first_not_of("0123456789-+/:.,' TZUCAPM") == std::string_view::npos &&
        cell.find_first_of("-/:.,") != std::string_view::npos;
    return is_date || options.missing.has(cell);
  }

  [[nodiscard]] SampleRow row(std::string line, char separator,
                              std::string_view comment = {}) const {
    std::vector<std::string_view> cells;
    split(line, separator, cells, comment);
    SampleRow made;
    made.width = cells.size();
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    for (const std::string_view cell : cells) {
      // Between spaces, `RA (deg)` is one name.
      if (separator == blanks && !made.cells.empty() && !made.is_value.back() &&
          cell.find_first_of("([") == 0) {
        made.cells.back().append(cell);
        continue;
      }
      made.cells.emplace_back(cell);
      const bool number = parse_number(cell, separator != ',').has_value();
      made.is_value.push_back(number || is_value(cell));
      made.numbers += number ? 1 : 0;
    }
    return made;
  }

  [[nodiscard]] std::vector<SampleRow> rows(char separator) const {
    std::vector<SampleRow> all;
    for (std::size_t line = 0; line < text.size(); ++line) {
      if (separator == blanks && all.empty() && text[line].find_first_of("|\\") == 0) {
        continue;  // IPAC's header.
      }
      const bool is_marked = is_comment(text[line], options.comment);
      if (is_marked && !(has_numbered_rows && is_numbered_row(text[line], separator))) continue;
      SampleRow made = row(text[line], separator, is_marked ? "" : options.comment);
      made.line = line;
      if (!made.cells.empty()) all.push_back(std::move(made));
    }
    return all;
  }
};

/// The rows least likely to be titles.
inline SampleRows later_half(SampleRows rows) { return rows.subspan(rows.size() / 2); }

}  // namespace isokern::io
