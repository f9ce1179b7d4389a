#include "io/table/roles.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/error.hpp"

namespace isokern::io {

std::span<const std::string> ColumnChoices::of(const std::string& role) const {
  const auto found = by_role.find(role);
  return found == by_role.end() ? std::span<const std::string>() : found->second;
}

std::string ColumnChoices::option_for(const std::string& role) const {
  return fmt::format(fmt::runtime(option), role);
}

std::vector<std::size_t> Roles::chosen(const std::string& role, std::size_t most) const {
  const auto choices = choices_.of(role);
  detail::require(choices.size() <= most, choices_.option_for(role), " names ", choices.size(),
                  " columns, expected at most ", most);
  std::vector<std::size_t> found;
  for (const std::string& choice : choices) {
    if (choice != "none") found.push_back(columns_.select(choice));
  }
  return found;
}

void Roles::assume(const std::string& role, std::size_t position) {
  if (!is_chosen(role)) choices_.by_role[role] = {std::to_string(position + 1)};
}

std::size_t Roles::assign(const std::string& role, std::size_t column) {
  if (!role_of_[column].empty()) {
    throw InputError(columns_.path(),
                     fmt::format("column {} is both the {} and the {}; choose different columns",
                                 columns_.name(column), role_of_[column], role));
  }
  role_of_[column] = role;
  return column;
}

std::optional<std::size_t> Roles::find(const std::string& role, Aliases aliases) {
  if (is_chosen(role)) {
    const auto one = chosen(role, 1);
    return one.empty() ? std::nullopt : std::optional(assign(role, one.front()));
  }
  for (const std::string_view alias : aliases) {
    const auto column = columns_.find({alias});
    if (column && is_free(*column)) return assign(role, *column);
  }
  return std::nullopt;
}

std::size_t Roles::require(const std::string& role, Aliases aliases) {
  if (const auto column = find(role, aliases)) return *column;
  detail::require(!is_chosen(role), choices_.option_for(role), " cannot be none");
  const std::string cure =
      choices_.option.empty() ? "" : "choose one with " + choices_.option_for(role);
  return assign(role, columns_.require(aliases, cure));
}

bool Roles::is_free(std::size_t column) const { return std::ranges::binary_search(free(), column); }

std::vector<std::size_t> Roles::free() const {
  std::vector<bool> is_taken(columns_.size());
  for (const auto& [role, choices] : choices_.by_role) {
    for (const std::size_t column : chosen(role, choices.size())) is_taken[column] = true;
  }
  std::vector<std::size_t> found;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (role_of_[column].empty() && !columns_.is_ignored(column) && !is_taken[column])
      found.push_back(column);
  }
  return found;
}

std::vector<std::size_t> Roles::taken() const {
  std::vector<std::size_t> found;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (!role_of_[column].empty()) found.push_back(column);
  }
  return found;
}

FileReport Roles::report() const {
  FileReport made{.path = columns_.path()};
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (role_of_[column].empty()) {
      made.unused.push_back(columns_.name(column));
    } else {
      made.roles.emplace_back(role_of_[column], columns_.name(column));
    }
  }
  return made;
}

bool is_counter_or_note(std::string_view key) {
  const auto has = [&](std::string_view word) { return key.find(word) != std::string_view::npos; };
  return is_among(key, {"id", "index", "idx", "no", "row", "rowid", "rownumber", "record",
                        "entryid", "subentry", "seq", "uuid", "qc"}) ||
         std::ranges::any_of(
             Aliases{"unnamed", "note", "comment", "remark", "flag", "quality", "status"}, has);
}

}  // namespace isokern::io
