#include "io/pixel/other_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "io/error.hpp"
#include "io/pixel/column_names.hpp"

namespace isokern::io {
namespace {

bool may_be_key(const Table& table, std::size_t column) {
  const auto is_fraction = [](std::string_view cell) {
    return std::fmod(parse_number(cell, true).value_or(0), 1) != 0;
  };
  return !(table.columns().named() && is_no_key(table.columns().key(column))) &&
         std::ranges::none_of(table.sample(column), is_fraction);
}

bool names_events(std::string_view key) {
  return key.find("event") != std::string_view::npos || key.starts_with("ev");
}

/// Whether each value holds for a run of rows, and unlike a flag's never returns.
bool has_runs(const Table& table, std::size_t column) {
  const auto cells = table.sample(column);
  std::size_t changes = 0;
  for (std::size_t k = 1; k < cells.size(); ++k) changes += cells[k] != cells[k - 1] ? 1 : 0;
  return 2 * changes <= cells.size() && changes < std::set(cells.begin(), cells.end()).size();
}

std::uint16_t print_in(std::size_t slot, std::uint64_t tag) {
  return static_cast<std::uint16_t>(tag >> (16 * slot));
}

bool differ_in(std::size_t slot, std::uint64_t one_tag, std::uint64_t other_tag) {
  const std::uint16_t first = print_in(slot, one_tag);
  const std::uint16_t second = print_in(slot, other_tag);
  return first != second && first != 0 && second != 0;
}

/// Whether a column is 0 but for a 1 on scattered rows, too few for the first rows to show.
bool is_rare_flag(std::size_t slot, std::span<const PixelRow> digis) {
  std::size_t set = 0, runs = 0;
  bool was_set = false;
  for (const PixelRow& digi : digis) {
    const std::uint16_t print = print_in(slot, digi.tag);
    if (print != '0' && print != '1') return false;
    set += print == '1' ? 1 : 0;
    runs += print == '1' && !was_set ? 1 : 0;
    was_set = print == '1';
  }
  return runs >= 16 && set <= 2 * runs && 10 * set <= digis.size();
}

}  // namespace

bool is_no_key(std::string_view name) {
  const std::string key = name_key(name);
  const auto has = [&](std::string_view word) { return key.find(word) != std::string::npos; };
  return key.empty() || is_counter_or_note(key) || is_among(key, charge_names) ||
         is_among(key, particle_names) ||
         is_among(key, {"x", "y", "z", "r", "pt", "eta", "phi", "q", "tot", "toa", "pdg", "pid",
                        "label", "channel"}) ||
         std::ranges::any_of(
             Aliases{"hit", "measurement", "cluster", "clus", "particle", "track", "truth", "sim",
                     "pdg", "adc", "charge", "energy", "weight", "fraction"},
             has);
}

bool counts_rows(const Table& table, std::size_t column) {
  const auto cells = table.sample(column);
  for (std::size_t k = 1; k < cells.size(); ++k) {
    if (cells[k] == cells[k - 1] || (k > 1 && cells[k] == cells[k - 2])) return false;
  }
  return cells.size() >= 3;
}

void OtherColumns::add(const Table& table, std::size_t column, Reach reach, bool may_be_flag) {
  const Watched own{table.path(), table.columns().name(column), reach, may_be_flag};
  const std::size_t place =
      std::ranges::find(watched_, own.name, &Watched::name) - watched_.begin();
  if (place == watched_.size()) watched_.push_back(own);
  current_.emplace_back(column, place % slots);
}

void OtherColumns::watch(const Table& table, const Roles& roles, std::size_t pixel_column) {
  current_.clear();
  for (const std::size_t column : roles.free()) {
    if (!may_be_key(table, column)) continue;
    const std::string_view key = table.columns().key(column);
    // Keys stand in front, or else have runs.
    if (!names_events(key) &&
        (counts_rows(table, column) || (column > pixel_column && !has_runs(table, column))))
      continue;
    const bool is_within_module = is_among(key, {"chip", "roc", "fe", "link", "fed"});
    add(table, column,
        names_events(key)                            ? Reach::whole_event
        : column < pixel_column && !is_within_module ? Reach::touching_pixels
                                                     : Reach::same_pixel,
        !names_events(key) && column > pixel_column && !is_within_module);
  }
}

void OtherColumns::watch_hits(const Table& table, const Roles& roles) {
  current_.clear();
  for (const std::size_t column : roles.free()) {
    const bool leads = column < roles.taken().front() && has_runs(table, column);
    if (may_be_key(table, column) && (leads || names_events(table.columns().key(column))))
      add(table, column, Reach::whole_event);
  }
}

std::uint64_t OtherColumns::fingerprint(const Row& row) const {
  std::array<std::uint16_t, slots> prints{};
  for (const auto& [column, slot] : current_) {
    // Whole numbers under 1,000, and any that differ in one digit, never share a print.
    for (const char c : row.text(column)) prints[slot] = 31 * prints[slot] + c;
    if (prints[slot] == 0) prints[slot] = 1;
  }
  return std::bit_cast<std::uint64_t>(prints);
}

void OtherColumns::refuse(std::size_t slot, std::string_view rows) const {
  std::string names = watched_[slot].name;
  for (std::size_t k = slot + slots; k < watched_.size(); k += slots)
    names += " or " + watched_[k].name;
  throw InputError(
      watched_[slot].path,
      fmt::format("column {0} tells apart {1} that would be merged; choose it with --event-column, "
                  "--module-column, --layer-column or --time-column, or give --ignore-column '{0}'",
                  names, rows));
}

void OtherColumns::check(std::span<PixelRow> digis) const {
  const auto pixel_of = [](const PixelRow& digi) {
    return std::tuple<std::uint32_t, int, int>(digi.module, digi.row, digi.col);
  };
  std::array<bool, slots> is_flag{};
  for (std::size_t slot = 0; slot < std::min(slots, watched_.size()); ++slot)
    is_flag[slot] = watched_[slot].may_be_flag && is_rare_flag(slot, digis);
  bool is_sorted = false;
  for (std::size_t slot = 0; slot < std::min(slots, watched_.size()); ++slot) {
    if (is_flag[slot]) continue;
    const auto differ = [&](const PixelRow& a, const PixelRow& b) {
      return differ_in(slot, a.tag, b.tag);
    };
    if (std::ranges::adjacent_find(digis, differ) == digis.end()) continue;
    const Reach reach = watched_[slot].reach;
    if (reach == Reach::whole_event) refuse(slot, "digis");
    if (!std::exchange(is_sorted, true)) std::ranges::sort(digis, {}, pixel_of);
    for (auto digi = digis.begin(); digi + 1 != digis.end(); ++digi) {
      if (pixel_of(digi[0]) == pixel_of(digi[1]) && differ(digi[0], digi[1])) refuse(slot, "digis");
      if (reach == Reach::same_pixel) continue;
      for (const auto& [down, right] : {std::pair(0, 1), {1, -1}, {1, 0}, {1, 1}}) {
        const std::tuple<std::uint32_t, int, int> beside(digi->module, digi->row + down,
                                                         digi->col + right);
        const auto other = std::ranges::lower_bound(digi, digis.end(), beside, {}, pixel_of);
        if (other != digis.end() && pixel_of(*other) == beside && differ(*digi, *other))
          refuse(slot, "digis");
      }
    }
  }
}

void OtherColumns::check(std::span<const HitRow> hits) const {
  for (std::size_t slot = 0; slot < std::min(slots, watched_.size()); ++slot) {
    for (const HitRow& hit : hits) {
      if (differ_in(slot, hit.tag, hits.front().tag)) refuse(slot, "hits");
    }
  }
}

}  // namespace isokern::io
