#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/table/columns.hpp"

namespace isokern::io {

/// Whether `path` is a FITS file, plain or gzip. A pipe is not: looking would consume it.
bool is_fits(const std::string& path);

/// Streams the rows of a binary or ASCII FITS table, as `Table` does those of a text file.
class FitsTable {
 public:
  /// Opens the first table whose columns are `wanted`, or else the first of all.
  FitsTable(std::string path, const std::function<bool(const Columns&)>& wanted);

  [[nodiscard]] const Columns& columns() const { return columns_; }
  /// The column's TUNIT; empty if it has none.
  [[nodiscard]] std::string unit(std::size_t column) const { return keyword("TUNIT", column); }

  bool next() { return ++row_ < rows_; }
  /// A finite number, with TSCAL and TZERO applied.
  [[nodiscard]] double number(std::size_t column);
  [[nodiscard]] std::string text(std::size_t column) const;
  [[noreturn]] void fail(std::size_t column, std::string_view complaint) const;

 private:
  struct Handle;
  struct Chunk {
    std::int64_t first_row = 0;
    std::vector<double> values;
  };

  void check(int status) const;
  [[nodiscard]] std::string keyword(const char* stem, std::size_t column) const;
  /// Goes to header-data unit `number`, from 1; false if it is not a table.
  bool enter(int number);

  std::string path_;
  std::shared_ptr<Handle> handle_;
  Columns columns_;
  std::map<std::size_t, Chunk> chunks_;
  std::int64_t rows_ = 0;
  std::int64_t row_ = -1;
};

}  // namespace isokern::io
