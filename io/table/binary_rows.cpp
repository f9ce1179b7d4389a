#include "io/table/binary_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/error.hpp"

namespace isokern::io {

bool BinaryRow::is_missing(std::size_t column) const {
  return column == text_column ? missing.has(texts[place]) : missing.has(numbers[column][place]);
}

double BinaryRow::number(std::size_t column) const {
  if (is_missing(column))
    fail(column, "is a missing value; give --skip-missing to leave out such rows");
  if (!std::isfinite(numbers[column][place]))
    fail(column, "is not a finite number; remove the row");
  return numbers[column][place];
}

void BinaryRow::fail(std::size_t column, std::string_view complaint) const {
  const std::string cell =
      column == text_column ? texts[place] : fmt::to_string(numbers[column][place]);
  throw InputError(columns.path(), fmt::format("row {}: column {}: '{}' {}", first + place + 1,
                                               columns.name(column), cell, complaint));
}

Tally read_rows(BinaryTable& table, const MissingValues& missing,
                std::span<const std::size_t> needed, std::optional<std::size_t> text_column,
                const std::function<void(BinaryRow&, Part&)>& parse,
                const std::function<void(Parts)>& take) {
  const Columns& columns = table.columns;
  const std::int64_t rows = table.rows(needed.front());
  for (const std::size_t column : needed) {
    if (table.rows(column) == rows) continue;
    throw InputError(columns.path(),
                     fmt::format("column {} has {} rows, but {} has {}", columns.name(column),
                                 table.rows(column), columns.name(needed.front()), rows));
  }
  BinaryRow row{columns, missing, text_column, std::vector<std::vector<double>>(columns.size())};
  Tally tally;
  Part part;
  for (; row.first < rows; row.first += table.rows_at_a_time) {
    const std::size_t count = std::min(table.rows_at_a_time, rows - row.first);
    for (const std::size_t column : needed) {
      if (column == text_column) {
        row.texts.assign(count, {});
        table.read_texts(column, row.first, row.texts);
      } else {
        row.numbers[column].resize(count);
        table.read_numbers(column, row.first, row.numbers[column]);
      }
    }
    part.start_after(tally);
    for (row.place = 0; row.place < count; ++row.place, ++part.tally.rows) parse(row, part);
    tally.append(part.tally);
    take(std::array{&part});
  }
  return tally;
}

}  // namespace isokern::io
