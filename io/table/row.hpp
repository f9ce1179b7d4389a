#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "io/table/columns.hpp"
#include "io/table/options.hpp"
#include "io/table/part.hpp"

namespace isokern::io {

/// The bits of Tally::signs that numbers use. Those from `first_free` on are for a table's reader.
namespace sign {
inline constexpr std::uint32_t decimal_point = 1;
inline constexpr std::uint32_t decimal_comma = 2;
inline constexpr std::uint32_t sure_mark = 4;  ///< One that cannot group thousands.
inline constexpr std::uint32_t first_free = 8;
}  // namespace sign

/// The current row of a text table. Every failure throws an InputError that names the file, the
/// line and the value.
class Row {
 public:
  Row(const Columns& columns, const TableOptions& options, char separator, Part& part)
      : columns_(columns), options_(options), separator_(separator), part_(part) {}

  /// Trimmed and unquoted, and valid until the next row.
  [[nodiscard]] std::string_view text(std::size_t column) const { return cells[column]; }
  [[nodiscard]] bool is_missing(std::size_t column) const {
    return options_.missing.has(cells[column]);
  }
  /// A finite number.
  [[nodiscard]] double number(std::size_t column);
  /// The same, or NaN if it is missing.
  [[nodiscard]] double number_or_nan(std::size_t column);
  /// Whole numbers. `12.0` and `1.2e1` are too, but not where digits may have been lost.
  [[nodiscard]] std::int64_t integer(std::size_t column);
  [[nodiscard]] std::uint64_t id(std::size_t column);

  /// Notes a way of writing, and says whether this row or an earlier one has.
  void note(std::uint32_t sign) { part_.tally.signs |= sign; }
  [[nodiscard]] bool noted(std::uint32_t sign) const { return (part_.tally.signs & sign) != 0; }

  /// Throws "file:line: column NAME: 'VALUE' `complaint`".
  [[noreturn]] void fail(std::size_t column, std::string_view complaint) const;
  [[noreturn]] void fail_as_missing(std::size_t column) const;

  [[nodiscard]] std::int64_t line() const { return part_.before.lines + part_.tally.lines; }

  std::vector<std::string_view> cells;

 private:
  [[nodiscard]] std::optional<double> number_with_stated_mark(std::string_view cell) const;
  void check_decimal_mark(std::size_t column);
  template <class Integer>
  Integer whole_number(std::size_t column);

  const Columns& columns_;
  const TableOptions& options_;
  char separator_;
  Part& part_;
};

/// The bit of a column in a Tally; the later ones share the last.
inline std::uint64_t bit_of_column(std::size_t column) {
  return std::uint64_t{1} << std::min<std::size_t>(column, 63);
}

/// Throws InputError if `cells` name the table's columns in another order.
void check_order_of_names(const Columns& columns, std::span<const std::string_view> cells,
                          std::int64_t line);

}  // namespace isokern::io
