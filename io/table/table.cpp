#include "io/table/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/error.hpp"

namespace isokern::io {
namespace {

constexpr int lines_for_layout = 200;
constexpr std::size_t max_preamble_bytes = std::size_t{16} << 20;
/// Spreadsheets round longer whole numbers when they write them with an exponent.
constexpr double least_rounded_integer = 1e11;

std::vector<std::string> read_ahead(Lines& lines) {
  std::vector<std::string> ahead;
  std::size_t bytes = 0;
  for (int wanted = lines_for_layout; wanted > 0;) {
    const auto line = lines.next();
    if (!line) break;
    ahead.emplace_back(*line);
    if (!is_comment(*line) && !trim(*line).empty()) --wanted;
    bytes += line->size() + sizeof(std::string);
    if (bytes <= max_preamble_bytes) continue;
    if (wanted < lines_for_layout - 8) break;
    throw InputError(lines.path(), "no table starts within the limit of 16 MiB");
  }
  return ahead;
}

bool all_empty(std::span<const std::string_view> cells) {
  return std::ranges::all_of(cells, &std::string_view::empty);
}

/// Whether the mark of a number such as 1,234 could separate thousands.
bool may_group_thousands(std::string_view text) {
  text.remove_prefix(text.find_first_not_of("+-"));
  const std::size_t mark = text.find_first_of(".,");
  return mark >= 1 && mark <= 3 && text.size() == mark + 4 && text.front() != '0';
}

bool says_total(std::string_view cell) {
  if (cell.empty() || cell.front() <= '9') return false;
  const std::string key = name_key(cell);
  const Aliases labels{"total", "totals", "grandtotal", "subtotal", "sum", "mean", "average"};
  return std::ranges::count(labels, key) > 0;
}

/// Whether `cells` are 0, 1, 2, ...: the header that pandas gives to columns without names.
bool count_from_zero(std::span<const std::string_view> cells) {
  std::size_t next = 0;
  return cells.size() > 1 &&
         std::ranges::all_of(cells, [&](auto cell) { return cell == std::to_string(next++); });
}

}  // namespace

Table::Table(const std::string& path)
    : lines_(path),
      first_lines_(read_ahead(lines_)),
      layout_(detect_layout(first_lines_)),
      columns_(path, layout_.columns, layout_.names),
      line_(static_cast<std::int64_t>(layout_.first_row)),
      points_may_group_(layout_.separator == ';'),
      spellings_(layout_.columns) {
  if (layout_.names_may_be_data) {
    doubt(
        "its first row is taken as the header, though it holds values; if it is data, add a "
        "header");
  }
}

std::optional<std::string_view> Table::next_line() {
  if (line_ < std::ssize(first_lines_)) return first_lines_[line_++];
  const auto line = lines_.next();
  line_ = lines_.number();
  return line;
}

void Table::split_row(std::string_view line) {
  row_ = line;
  if (split(row_, layout_.separator, cells_)) return;
  // A quoted cell holds line breaks; only a line with a quote can close it.
  const std::int64_t first_line = line_;
  std::string joined(line);
  while (joined.size() <= max_line_bytes) {
    const auto more = next_line();
    if (!more) break;
    joined.append("\n").append(*more);
    const auto separators = static_cast<std::size_t>(std::ranges::count(*more, layout_.separator));
    if (separators + 1 == columns_.size() && joined.find(layout_.separator) < joined.find('"') &&
        !std::exchange(doubted_quote_, true)) {
      doubt(fmt::format(
          "the quote on line {} makes line {} part of one cell; remove it if it is a ditto mark",
          first_line, line_));
    }
    if (std::ranges::count(*more, '"') % 2 == 0) continue;
    row_ = joined;
    if (split(row_, layout_.separator, cells_)) return;
  }
  throw InputError(path(), first_line, "a quote opens here and is never closed");
}

bool Table::next() {
  while (const auto line = next_line()) {
    if (is_comment(*line)) continue;
    split_row(*line);
    // Files joined with cat repeat their header.
    if (all_empty(cells_) || std::ranges::equal(cells_, layout_.names)) continue;
    const std::size_t expected = columns_.size();
    if (cells_.size() < expected || !all_empty(std::span(cells_).subspan(expected))) {
      throw InputError(
          path(), line_,
          fmt::format("the row '{:.80}' has {} cells, expected {}; {}",
                      fmt::format("{}", fmt::join(cells_, " | ")), cells_.size(), expected,
                      cells_.size() < expected ? "complete or remove it"
                                               : "quote any cell that holds the separator"));
    }
    ++rows_;
    last_row_line_ = line_;
    if (says_total(cells_.front()) && labels_of_totals_.emplace(cells_.front()).second) {
      last_total_line_ = line_;
    }
    if (rows_ == 1 && !columns_.named() && count_from_zero(cells_)) {
      doubt(
          "its first row, which counts from 0, is read as data; remove it if it is pandas' header");
    }
    return true;
  }
  check_whole_table();
  return false;
}

void Table::check_whole_table() {
  if (rows_ > 1 && last_total_line_ == last_row_line_) {
    throw InputError(path(), last_row_line_, "the last row looks like one of totals; remove it");
  }
  for (std::size_t column = 0; points_may_group_ && column < spellings_.size(); ++column) {
    if (spellings_[column].line_with_point == 0) continue;
    const std::string sign = fmt::format(
        "the points in column {} may mark decimals or thousands; save it "
        "with no thousands separator, or with commas between cells",
        columns_.name(column));
    if (spellings_[column].whole)
      throw InputError(path(), spellings_[column].line_with_point, sign);
    doubt(sign);
  }
  if (layout_.stated_rows && *layout_.stated_rows != rows_) {
    throw InputError(path(), fmt::format("it states {} rows above the table but holds {}; if none "
                                         "are lost, correct or remove that count",
                                         *layout_.stated_rows, rows_));
  }
}

void Table::check_decimal_mark(std::size_t column) {
  const std::string_view cell = cells_[column];
  const auto mark = std::ranges::find_if(cell, [](char c) { return c == '.' || c == ','; });
  if (points_may_group_ && mark == cell.end()) {
    spellings_[column].whole = true;
  } else if (points_may_group_) {
    points_may_group_ = *mark == '.' && may_group_thousands(cell);
    spellings_[column].line_with_point = line_;
  }
  if (mark == cell.end() || *mark == decimal_mark_) return;
  if (decimal_mark_ != 0) {
    fail(column, fmt::format("has '{}' where earlier numbers have the decimal mark '{}'; use one "
                             "mark, and no thousands separator",
                             *mark, decimal_mark_));
  }
  if (*mark == ',' && layout_.separator != ';' && may_group_thousands(cell)) {
    fail(column, "has a comma that may mark decimals or thousands; use decimal points");
  }
  decimal_mark_ = *mark;
}

double Table::number(std::size_t column) {
  const auto value = parse_number(cells_[column], true);
  if (!value || !std::isfinite(*value)) {
    fail(column, cells_[column].empty() ? "is empty; fill it in or remove the row"
                                        : "is not a finite number; correct it or remove the row");
  }
  check_decimal_mark(column);
  return *value;
}

template <class Integer>
Integer Table::whole_number(std::size_t column) {
  std::string_view cell = cells_[column];
  if (cell.ends_with(".0")) cell.remove_suffix(2);
  if (const auto exact = parse_integer<Integer>(cell)) return *exact;

  const double value = number(column);
  if (value != std::trunc(value)) fail(column, "is not a whole number");
  if (std::is_unsigned_v<Integer> && value < 0) fail(column, "is negative");
  if (std::abs(value) >= (std::is_unsigned_v<Integer> ? 0x1p64 : 0x1p63))
    fail(column, "does not fit in 64 bits");
  if (std::abs(value) >= least_rounded_integer) {
    fail(column, "may have lost digits; write the column as integers, or as text in a spreadsheet");
  }
  return static_cast<Integer>(value);
}

std::int64_t Table::integer(std::size_t column) { return whole_number<std::int64_t>(column); }
std::uint64_t Table::id(std::size_t column) { return whole_number<std::uint64_t>(column); }

void Table::doubt(std::string_view sign) { doubts_.push_back(fmt::format("{}: {}", path(), sign)); }

void Table::take_in_order(std::string_view order) {
  if (!columns_.named()) return;
  doubt(
      fmt::format("'{:.80}' is taken as a title, so the columns are read as {}; if it is a header, "
                  "use those names",
                  trim(fmt::to_string(fmt::join(layout_.names, " "))), order));
}

void Table::fail(std::size_t column, std::string_view complaint) const {
  throw InputError(
      path(), line_,
      fmt::format("column {}: '{:.80}' {}", columns_.name(column), cells_[column], complaint));
}

}  // namespace isokern::io
