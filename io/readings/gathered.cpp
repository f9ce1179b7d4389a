#include "io/readings/gathered.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "io/error.hpp"

namespace isokern::io {
namespace {

std::vector<std::string_view> parts_of(std::string_view label) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= label.size(); start += parts.back().size() + 1) {
    parts.push_back(label.substr(start, label.find(key_mark, start) - start));
  }
  return parts;
}

std::size_t count_distinct(const OtherColumn& column, std::span<const std::uint32_t> readings) {
  std::vector<std::uint32_t> hashes;
  hashes.reserve(readings.size());
  for (const std::uint32_t k : readings) hashes.push_back(column.hashes[k]);
  std::ranges::sort(hashes);
  return std::unique(hashes.begin(), hashes.end()) - hashes.begin();
}

/// A measured value or a counter differs between readings at one time too. A key does so with few
/// values, which recur: hardly more than there are readings at one time.
bool acts_as_key(const Gathered& all, const OtherColumn& column,
                 std::span<const std::uint32_t> readings) {
  std::size_t most_at_once = 1;
  bool tells_apart = false;
  for (std::size_t k = 1, first = 0; k < readings.size(); ++k) {
    if (!has_one_input(all, readings[first], readings[k])) first = k;
    const auto [a, b] = std::pair(column.hashes[readings[first]], column.hashes[readings[k]]);
    tells_apart |= a != b && a != 0 && b != 0;
    most_at_once = std::max(most_at_once, k - first + 1);
  }
  if (!tells_apart) return false;
  const std::size_t distinct = count_distinct(column, readings);
  if (distinct == readings.size()) return distinct == most_at_once;
  return column.is_text || distinct <= 2 * most_at_once;
}

}  // namespace

std::vector<std::string> name_series(const Labels& series, std::vector<bool>& varies) {
  std::map<std::string_view, std::vector<std::string_view>> first_of;
  for (std::uint32_t k = 0; !varies.empty() && k < series.size(); ++k) {
    const auto parts = parts_of(series[k]);
    auto& first = first_of.try_emplace(parts.front(), parts).first->second;
    for (std::size_t key = 1; key < parts.size(); ++key) {
      if (first[key].empty()) first[key] = parts[key];
      if (!parts[key].empty() && parts[key] != first[key]) varies[key - 1] = true;
    }
  }
  std::vector<std::string> names(series.size());
  for (std::uint32_t k = 0; k < series.size(); ++k) {
    const auto parts = parts_of(series[k]);
    names[k] = parts.front();
    for (std::size_t key = 0; key < varies.size(); ++key) {
      if (varies[key]) names[k].append("/").append(parts[key + 1]);
    }
  }
  return names;
}

void check_other_columns(const Gathered& all, const Order& order,
                         std::span<const std::string> names) {
  for (const auto& [name, column] : all.others) {
    for (std::size_t sensor = 0; sensor < names.size(); ++sensor) {
      const auto readings = order.of(sensor);
      const std::size_t texts = column.may_name_sensors ? count_distinct(column, readings) : 0;
      if (!(texts > 1 && 2 * texts <= readings.size()) && !acts_as_key(all, column, readings))
        continue;
      throw InputError(column.path, fmt::format("column {0} tells apart readings of '{1}' that "
                                                "would be merged; add it to --sensor-column "
                                                "or --time-column, or give --ignore-column '{0}'",
                                                name, names[sensor]));
    }
  }
}

}  // namespace isokern::io
