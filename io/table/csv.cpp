#include "io/table/csv.hpp"

#include <fmt/compile.h>

#include <array>
#include <isokern/core/detail/math.hpp>

namespace isokern::io {
namespace {

template <class Number>
void append_number(std::string& row, Number value) {
  std::array<char, 32> digits;
  row.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
}

}  // namespace

void CsvWriter::append(UserText cell) {
  row_ += cell.text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char c : cell.text) row_.append(c == '"' ? 2 : 1, c);
  row_ += '"';
}

void CsvWriter::append(double value) { append_number(row_, detail::canonical(value)); }
void CsvWriter::append(float value) { append_number(row_, detail::canonical(value)); }
void CsvWriter::append(std::int64_t value) { append_number(row_, value); }
void CsvWriter::append(std::uint64_t value) { append_number(row_, value); }

}  // namespace isokern::io
