#include "io/table/options.hpp"

#include <algorithm>
#include <cmath>

#include "io/table/cells.hpp"

namespace isokern::io {

void MissingValues::add(const std::string& word) {
  if (word == "none") {
    has_usual_ = false;
    return;
  }
  words_.push_back(word);
  if (const auto number = parse_number(word)) numbers_.push_back(*number);
}

bool MissingValues::is_empty_or_added(std::string_view cell) const {
  return cell.empty() || std::ranges::count(words_, cell) > 0;
}

bool MissingValues::has(double value) const {
  // A file may hold the number as float32.
  return std::isnan(value) || std::ranges::any_of(numbers_, [=](double number) {
           return value == number ||
                  (std::abs(number) < 3e38 && value == static_cast<float>(number));
         });
}

bool MissingValues::has(std::string_view cell) const {
  if (is_empty_or_added(cell)) return true;
  if (has_numbers()) {
    if (const auto value = parse_number(cell, true)) return has(*value);
  }
  if (!has_usual_ || is_digit(cell.back())) return false;
  constexpr std::string_view usual[] = {"na",  "nan",  "-nan", "n/a", "#n/a",    "<na>",
                                        "nat", "null", "none", "--",  "unknown", "unavailable"};
  return std::ranges::any_of(usual, [&](std::string_view word) { return spells(cell, word); });
}

}  // namespace isokern::io
