#include "io/table/columns.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "io/error.hpp"
#include "io/table/cells.hpp"

namespace isokern::io {
namespace {

bool is_count(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace

Columns::Columns(std::string path, std::size_t count, std::vector<std::string> names)
    : path_(std::move(path)), count_(count), names_(std::move(names)) {}

std::string Columns::name(std::size_t column) const {
  return named() && !names_[column].empty() ? names_[column] : std::to_string(column + 1);
}

std::optional<std::size_t> Columns::find(Aliases aliases) const {
  for (const std::string_view alias : aliases) {
    const std::string key = name_key(alias);
    std::optional<std::size_t> found;
    for (std::size_t column = 0; column < names_.size(); ++column) {
      if (name_key(names_[column]) != key) continue;
      if (found) {
        throw InputError(
            path_,
            fmt::format(
                "columns {} and {} are both called '{}'; rename one, or choose one by number",
                *found + 1, column + 1, alias));
      }
      found = column;
    }
    if (found) return found;
  }
  return std::nullopt;
}

std::size_t Columns::require(Aliases aliases) const {
  if (const auto column = find(aliases)) return *column;
  throw InputError(path_,
                   fmt::format("no column is called '{}'; {}",
                               fmt::join(aliases.begin(), aliases.end(), "' or '"), describe()));
}

std::optional<std::size_t> Columns::try_select(std::string_view choice) const {
  if (std::ranges::count(names_, choice) == 1) {
    return std::ranges::find(names_, choice) - names_.begin();
  }
  if (!is_count(choice)) return find({choice});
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

std::string Columns::describe() const {
  if (!named()) return fmt::format("it has {} columns and no header", count_);
  return fmt::format("its columns are {:.400}", fmt::format("{}", fmt::join(names_, ", ")));
}

}  // namespace isokern::io
