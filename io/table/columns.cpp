#include "io/table/columns.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "io/error.hpp"
#include "io/source.hpp"
#include "io/table/cells.hpp"

namespace isokern::io {
namespace {

bool is_count(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace

bool is_among(std::string_view name, Aliases aliases) {
  const std::string key = name_key(name);
  return std::ranges::any_of(aliases,
                             [&](std::string_view alias) { return name_key(alias) == key; });
}

Columns::Columns(std::string path, std::size_t count, std::vector<std::string> names,
                 std::vector<std::string> units)
    : path_(std::move(path)),
      count_(count),
      names_(std::move(names)),
      keys_(count),
      units_(std::move(units)),
      ignored_(count) {
  std::ranges::transform(names_, keys_.begin(), name_key);
  units_.resize(count);
}

void Columns::ignore(std::span<const std::string> choices) {
  for (const std::string& choice : choices) {
    if (const auto column = try_select(choice)) ignored_[*column] = true;
  }
}

std::string Columns::name(std::size_t column) const {
  return named() && !names_[column].empty() ? names_[column] : std::to_string(column + 1);
}

std::optional<std::size_t> Columns::find_one(std::string_view name, bool even_if_ignored) const {
  const std::string key = name_key(name);
  std::optional<std::size_t> found;
  for (std::size_t column = 0; column < names_.size(); ++column) {
    if (keys_[column] != key || (ignored_[column] && !even_if_ignored)) continue;
    if (found) {
      throw InputError(
          path_,
          fmt::format("columns {} and {} are both called '{}'; rename one, or choose one by number",
                      *found + 1, column + 1, name));
    }
    found = column;
  }
  return found;
}

std::optional<std::size_t> Columns::find(Aliases aliases) const {
  for (const std::string_view alias : aliases) {
    if (const auto column = find_one(alias, false)) return column;
  }
  return std::nullopt;
}

std::size_t Columns::require(Aliases aliases, std::string_view cure) const {
  if (const auto column = find(aliases)) return *column;
  const auto best = std::span(aliases).first(std::min<std::size_t>(aliases.size(), 4));
  throw InputError(path_, fmt::format("no column is called '{}'; {}{}{}", fmt::join(best, "' or '"),
                                      describe(), cure.empty() ? "" : "; ", cure));
}

std::optional<std::size_t> Columns::try_select(std::string_view choice) const {
  if (std::ranges::count(names_, choice) == 1) {
    return std::ranges::find(names_, choice) - names_.begin();
  }
  if (!is_count(choice)) return find_one(choice, true);
  if (names_may_be_data_) {
    throw InputError(path_, "its first row holds both names and values; give --header yes or no");
  }
  const double number = parse_number(choice).value_or(0);
  if (number < 1 || number > static_cast<double>(count_)) return std::nullopt;
  return static_cast<std::size_t>(number) - 1;
}

std::size_t Columns::select(std::string_view choice) const {
  if (const auto column = try_select(choice)) return *column;
  if (!is_count(choice)) return require({choice});
  throw InputError(path_,
                   fmt::format("there is no column {}, counting from 1; {}", choice, describe()));
}

std::string Columns::unit_text(std::size_t column) const {
  return unit(column).empty() ? std::string(bracketed_unit(name(column))) : unit(column);
}

std::string Columns::describe() const {
  const std::string_view one_cell = count_ == 1 ? "; if that is several, give --separator" : "";
  if (!named()) return fmt::format("it has {} columns and no header{}", count_, one_cell);
  const std::string list = fmt::format("{}", fmt::join(names_, ", "));
  return fmt::format("its columns are {}{}{}", list.substr(0, 400), one_cell,
                     encoding_advice(list));
}

}  // namespace isokern::io
