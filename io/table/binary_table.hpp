#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/table/columns.hpp"

namespace isokern::io {

/// A table of FITS, HDF5 or NumPy, read a column at a time. Failures throw InputError.
class BinaryTable {
 public:
  virtual ~BinaryTable() = default;

  [[nodiscard]] virtual std::int64_t rows(std::size_t column) const = 0;
  /// Fills `values` from row `first` on. A null is NaN.
  virtual void read_numbers(std::size_t column, std::int64_t first, std::span<double> values) = 0;
  /// Whole numbers keep all their digits, and a null is empty.
  virtual void read_texts(std::size_t column, std::int64_t first, std::span<std::string> texts) = 0;

  /// What --hdu calls it, best first; empty in a format that holds one table.
  std::vector<std::string> names;
  Columns columns;
  std::int64_t rows_at_a_time = 1 << 16;
};

using BinaryTables = std::vector<std::unique_ptr<BinaryTable>>;

/// An array that has more columns than this, and fewer rows, is taken to lie on its side.
inline constexpr std::int64_t most_unnamed_columns = 64;
inline bool holds_a_column_in_each_row(std::int64_t rows, std::int64_t columns) {
  return columns > most_unnamed_columns && rows < columns;
}

}  // namespace isokern::io
