#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/table/columns.hpp"

namespace isokern::io {

/// The columns that the user has chosen for roles: names, numbers from 1, or "none".
struct ColumnChoices {
  /// The option that chooses, in which {} stands for the role; empty if there is none.
  std::string option = "--{}-column";
  std::map<std::string, std::vector<std::string>> by_role = {};

  [[nodiscard]] std::span<const std::string> of(const std::string& role) const;
  [[nodiscard]] std::string option_for(const std::string& role) const;
};

/// How a file was read.
struct FileReport {
  std::string path;
  std::int64_t rows = 0;
  std::int64_t skipped = 0;                                     ///< Of those, for a missing value.
  std::vector<std::pair<std::string, std::string>> roles = {};  ///< Each with its column.
  std::vector<std::string> unused = {};
  std::vector<std::string> doubts = {};  ///< Signs that it was misread, each with its cure.
};

/// Gives the columns of one table their roles. Failures throw InputError.
class Roles {
 public:
  Roles(const Columns& columns, ColumnChoices choices)
      : columns_(columns), choices_(std::move(choices)), role_of_(columns.size()) {}

  [[nodiscard]] const Columns& columns() const { return columns_; }
  [[nodiscard]] bool is_chosen(const std::string& role) const { return !choices_.of(role).empty(); }
  /// The columns chosen for `role`, at most `most`; none if the choice is "none". It assigns none.
  [[nodiscard]] std::vector<std::size_t> chosen(const std::string& role, std::size_t most) const;
  /// Takes the column at `position` unless another is chosen.
  void assume(const std::string& role, std::size_t position);

  std::size_t assign(const std::string& role, std::size_t column);
  /// Assigns the chosen column, or else the best of `aliases` that is free.
  std::optional<std::size_t> find(const std::string& role, Aliases aliases);
  std::size_t require(const std::string& role, Aliases aliases);

  /// Whether it is not ignored, has no role, and is not chosen for one.
  [[nodiscard]] bool is_free(std::size_t column) const;
  [[nodiscard]] std::vector<std::size_t> free() const;
  [[nodiscard]] std::vector<std::size_t> taken() const;
  [[nodiscard]] FileReport report() const;

 private:
  const Columns& columns_;
  ColumnChoices choices_;
  std::vector<std::string> role_of_;
};

/// Whether a column is called like one that counts rows, or notes something about each.
bool is_counter_or_note(std::string_view key);

}  // namespace isokern::io
