#pragma once

// A binary table by rows, with the calls of a text table's.

#include <functional>
#include <optional>

#include "io/table/binary_table.hpp"
#include "io/table/options.hpp"
#include "io/table/part.hpp"

namespace isokern::io {

/// As `Row`, for the columns that were loaded.
struct BinaryRow {
  const Columns& columns;
  const MissingValues& missing;
  std::optional<std::size_t> text_column;
  std::vector<std::vector<double>> numbers;  ///< By column.
  std::vector<std::string> texts = {};
  std::int64_t first = 0;  ///< The number of the first row that is loaded.
  std::size_t place = 0;   ///< Of this row among those.

  [[nodiscard]] std::string_view text(std::size_t /*column*/) const { return texts[place]; }
  [[nodiscard]] bool is_missing(std::size_t column) const;
  [[nodiscard]] double number(std::size_t column) const;
  [[noreturn]] void fail(std::size_t column, std::string_view complaint) const;
};

/// As Table::read, on one thread. Of the `needed` columns, all but `text_column` hold numbers.
/// `parse` also gets the rows that lack a value.
Tally read_rows(BinaryTable& table, const MissingValues& missing,
                std::span<const std::size_t> needed, std::optional<std::size_t> text_column,
                const std::function<void(BinaryRow&, Part&)>& parse,
                const std::function<void(Parts)>& take);

}  // namespace isokern::io
