#include "io/table/separator.hpp"

#include <algorithm>
#include <utility>

namespace isokern::io {
namespace {

/// Whether each row is several numbers and nothing else.
bool holds_only_numbers(const SampleLines& lines, char separator) {
  const auto rows = lines.rows(separator);
  return std::ranges::all_of(later_half(rows), [](const SampleRow& row) {
    return row.numbers > 1 && row.numbers == row.filled();
  });
}

}  // namespace

char choose_separator(const SampleLines& lines) {
  const auto has_bar = [](const std::string& line) { return line.starts_with('|'); };
  if (std::ranges::any_of(lines.text, has_bar) &&
      lines.text.back().find_first_of("|,;") == std::string::npos)
    return blanks;
  char best = blanks;
  std::pair<std::ptrdiff_t, std::ptrdiff_t> best_score;
  for (const char separator : {'\t', ';', '|', ',', blanks}) {
    if (separator == blanks && best_score.first > 0) break;
    if (separator == lines.options.decimal) continue;
    const auto rows = lines.rows(separator);
    decltype(best_score) score;
    for (const SampleRow& row : later_half(rows)) {
      if (row.filled() < 2) continue;
      score.first += row.numbers;
      score.second = 1;
    }
    if (score > best_score) {
      best = separator;
      best_score = score;
    }
  }
  // Decimal commas between spaces: 10,5 20,25.
  if (best == ',' && !holds_only_numbers(lines, ',') && holds_only_numbers(lines, blanks))
    return blanks;
  return best;
}

}  // namespace isokern::io
