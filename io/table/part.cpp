#include "io/table/part.hpp"

namespace isokern::io {

void Tally::append(const Tally& later) {
  for (const auto kind :
       {&Tally::headers, &Tally::skipped, &Tally::commented_rows, &Tally::doubtful_points}) {
    if ((this->*kind).count == 0) (this->*kind).line = lines + (later.*kind).line;
    (this->*kind).count += (later.*kind).count;
  }
  if (later.rows != 0) {
    last_total = later.last_total & ~totals;
    last_row_line = lines + later.last_row_line;
  }
  lines += later.lines;
  rows += later.rows;
  signs |= later.signs;
  totals |= later.totals;
  columns_with_points |= later.columns_with_points;
  columns_with_wholes |= later.columns_with_wholes;
}

void Part::start_after(const Tally& earlier) {
  before = earlier;
  tally = {};
  tally.signs = earlier.signs;
  bytes.clear();
  skipped.clear();
  for (Labels& each : labels) each.clear();
}

std::vector<std::vector<std::uint32_t>> merge_labels(Workers& workers, Parts parts, int which,
                                                     Labels& all) {
  constexpr std::uint32_t unknown = UINT32_MAX;
  std::vector<std::vector<std::uint32_t>> numbers(parts.size());
  std::size_t count = 0;
  for (const Part* part : parts) count += part->labels[which].size();
  (count < 4096 ? Workers::one() : workers).for_each(parts.size(), [&](std::size_t p) {
    const Labels& own = parts[p]->labels[which];
    numbers[p].resize(own.size());
    for (std::uint32_t k = 0; k < own.size(); ++k)
      numbers[p][k] = all.find(own[k]).value_or(unknown);
  });
  for (std::size_t p = 0; p < parts.size(); ++p) {
    for (std::uint32_t k = 0; k < numbers[p].size(); ++k) {
      if (numbers[p][k] == unknown) numbers[p][k] = all.number(parts[p]->labels[which][k]);
    }
  }
  return numbers;
}

std::vector<std::size_t> places_of(Parts parts, std::size_t record_bytes, std::size_t first) {
  std::vector<std::size_t> places{first};
  for (const Part* part : parts)
    places.push_back(places.back() + part->bytes.size() / record_bytes);
  return places;
}

}  // namespace isokern::io
