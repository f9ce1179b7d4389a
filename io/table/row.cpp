#include "io/table/row.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/error.hpp"
#include "io/source.hpp"
#include "io/table/cells.hpp"

namespace isokern::io {
namespace {

/// Spreadsheets round longer whole numbers when they write them with an exponent.
constexpr double least_rounded_integer = 1e11;

/// Whether the mark of a number such as 1,234 could separate thousands.
bool may_group_thousands(std::string_view text) {
  text.remove_prefix(text.find_first_not_of("+-"));
  const std::size_t mark = text.find_first_of(".,");
  return mark >= 1 && mark <= 3 && text.size() == mark + 4 && text.front() != '0';
}

/// Adds the digits at `at` to `number`, which overflows beyond 19, and returns where they end.
const char* add_digits(const char* at, const char* end, std::uint64_t& number) {
  for (; at != end && is_digit(*at); ++at) number = 10 * number + (*at - '0');
  return at;
}

struct ShortDecimal {
  double value;
  bool has_point;
};

/// Most cells have at most 15 digits and no exponent. Their digits and their power of ten are then
/// exact doubles, so one division rounds correctly, in half the time of std::from_chars.
std::optional<ShortDecimal> parse_short_decimal(std::string_view cell) {
  constexpr double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                               1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const bool is_negative = cell.starts_with('-');
  cell.remove_prefix(is_negative ? 1 : 0);
  if (cell.empty() || cell.size() > 15 || !is_digit(cell.front())) return std::nullopt;
  const char* const end = cell.data() + cell.size();
  std::uint64_t digits = 0;
  const char* const point = add_digits(end - cell.size(), end, digits);
  if (point != end && (*point != '.' || add_digits(point + 1, end, digits) != end))
    return std::nullopt;
  const auto whole = static_cast<double>(static_cast<std::int64_t>(digits));
  const double size = point == end ? whole : whole / powers[end - point - 1];
  return ShortDecimal{is_negative ? -size : size, point != end};
}

}  // namespace

void check_order_of_names(const Columns& columns, std::span<const std::string_view> cells,
                          std::int64_t line) {
  if (!columns.named() || cells.size() != columns.size()) return;
  std::vector<std::string> own;
  std::vector<std::string> first;
  for (std::size_t k = 0; k < cells.size(); ++k) {
    own.push_back(name_key(cells[k]));
    first.emplace_back(columns.key(k));
  }
  if (own == first) return;
  std::ranges::sort(own);
  std::ranges::sort(first);
  if (own != first) return;
  throw InputError(columns.path(), line,
                   "this header has the columns in another order than the first; give the joined "
                   "files one by one");
}

void Row::fail(std::size_t column, std::string_view complaint) const {
  check_order_of_names(columns_, cells, line());
  const std::string_view cell = cells[column].substr(0, 80);
  throw InputError(columns_.path(), line(),
                   fmt::format("column {}: '{}' {}{}", columns_.name(column), cell, complaint,
                               encoding_advice(cells[column])));
}

void Row::fail_as_missing(std::size_t column) const {
  fail(column, fmt::format("is {}; fill it in, or give --skip-missing to leave out such rows",
                           cells[column].empty() ? "empty" : "a missing value"));
}

std::optional<double> Row::number_with_stated_mark(std::string_view cell) const {
  const bool comma = options_.decimal == ',';
  const char group = comma ? '.' : ',';
  if (cell.find(group) == std::string_view::npos) return parse_number(cell, comma);
  // The other mark may only stand between thousands.
  std::string digits(cell);
  std::size_t end = std::min(digits.find(options_.decimal), digits.size());
  for (; end > 4 && digits[end - 4] == group; end -= 4) digits.erase(end - 4, 1);
  const std::size_t start = digits.find_first_not_of("+-");
  if (digits.find(group) != std::string::npos || end - start > 3 || digits[start] == '0')
    return std::nullopt;
  return parse_number(digits, comma);
}

void Row::check_decimal_mark(std::size_t column) {
  const std::string_view cell = cells[column];
  const auto mark = std::ranges::find_if(cell, [](char c) { return c == '.' || c == ','; });
  Tally& tally = part_.tally;
  if (mark == cell.end()) {
    tally.columns_with_wholes |= bit_of_column(column);
    return;
  }
  const bool comma = *mark == ',';
  if (noted(comma ? sign::decimal_point : sign::decimal_comma)) {
    fail(column,
         fmt::format("has '{}' where earlier numbers have the decimal mark '{}'; give --decimal",
                     *mark, comma ? '.' : ','));
  }
  if (!noted(sign::sure_mark)) {
    // Which of the two is usual goes with the separator.
    if (comma == (separator_ == ';') || !may_group_thousands(cell)) {
      note(sign::sure_mark);
    } else if (comma) {
      fail(column, "has a comma that may mark decimals or thousands; give --decimal");
    } else {
      tally.columns_with_points |= bit_of_column(column);
      tally.doubtful_points.add(tally.lines);
    }
  }
  note(comma ? sign::decimal_comma : sign::decimal_point);
}

double Row::number_or_nan(std::size_t column) {
  const std::string_view cell = cells[column];
  const bool has_points =
      options_.decimal == '.' || (noted(sign::decimal_point) && noted(sign::sure_mark));
  if (const auto usual =
          options_.missing.has_numbers() ? std::nullopt : parse_short_decimal(cell)) {
    if (!usual->has_point) part_.tally.columns_with_wholes |= bit_of_column(column);
    if (!usual->has_point || has_points) return usual->value;
  } else if (has_points && !options_.missing.has_numbers()) {
    double value = 0;
    const auto [stop, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
    if (error == std::errc() && stop == cell.data() + cell.size() && std::isfinite(value))
      return value;
  }
  if (is_missing(column)) return NAN;
  const auto value =
      options_.decimal == 0 ? parse_number(cell, true) : number_with_stated_mark(cell);
  if (!value || !std::isfinite(*value)) {
    const bool has_marks = !value &&
                           cell.find_first_not_of("0123456789+-.,") == std::string_view::npos &&
                           cell.find(',') != cell.find('.');
    fail(column,
         has_marks
             ? "is not a number; if one of its marks groups thousands, give the other as --decimal"
             : "is not a finite number; correct it, or name it with --missing");
  }
  if (options_.decimal == 0) check_decimal_mark(column);
  return *value;
}

double Row::number(std::size_t column) {
  const double value = number_or_nan(column);
  if (std::isnan(value)) fail_as_missing(column);
  return value;
}

template <class Integer>
Integer Row::whole_number(std::size_t column) {
  std::string_view cell = cells[column];
  const char* const end = cell.data() + cell.size();
  if (std::uint64_t digits = 0; !cell.empty() && cell.size() <= 18 &&
                                add_digits(end - cell.size(), end, digits) == end &&
                                !options_.missing.has_numbers()) {
    return static_cast<Integer>(digits);
  }
  if (cell.ends_with(".0")) cell.remove_suffix(2);
  const auto exact = parse_integer<Integer>(cell);
  if (exact && !(options_.missing.has_numbers() && is_missing(column))) return *exact;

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

std::int64_t Row::integer(std::size_t column) { return whole_number<std::int64_t>(column); }
std::uint64_t Row::id(std::size_t column) { return whole_number<std::uint64_t>(column); }

}  // namespace isokern::io
