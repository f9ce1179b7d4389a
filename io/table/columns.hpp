#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace isokern::io {

/// Names that mean one thing, best first. Case, punctuation and a unit in brackets do not matter.
using Aliases = std::initializer_list<std::string_view>;

/// Whether `name` is one of `aliases`.
bool is_among(std::string_view name, Aliases aliases);

/// The columns of a table in any format, counted from 0. Failures throw InputError.
class Columns {
 public:
  Columns() = default;
  /// `names` has one entry for each of `count` columns, or none; `units` may have fewer.
  Columns(std::string path, std::size_t count, std::vector<std::string> names,
          std::vector<std::string> units = {});

  /// From now on these, which the table need not have, are found only if they are chosen.
  void ignore(std::span<const std::string> choices);
  /// Says that the names may be a first row of data, so that a choice by number is refused.
  void doubt_names() { names_may_be_data_ = true; }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::size_t size() const { return count_; }
  [[nodiscard]] bool named() const { return !names_.empty(); }
  /// The name as the file has it; without one, the number from 1.
  [[nodiscard]] std::string name(std::size_t column) const;
  /// The name as it is compared; empty without one.
  [[nodiscard]] std::string_view key(std::size_t column) const { return keys_[column]; }
  /// What the format states as the unit, apart from the name; empty if it states none.
  [[nodiscard]] const std::string& unit(std::size_t column) const { return units_[column]; }
  /// That, or else what stands in brackets after the name; empty if nothing does.
  [[nodiscard]] std::string unit_text(std::size_t column) const;
  /// Whether the header leaves it without a name, as pandas does its row numbers.
  [[nodiscard]] bool is_blank(std::size_t column) const {
    return named() && names_[column].empty();
  }
  [[nodiscard]] bool is_ignored(std::size_t column) const { return ignored_[column]; }

  /// The column with the best of `aliases`. Two columns of that name are an error.
  [[nodiscard]] std::optional<std::size_t> find(Aliases aliases) const;
  /// As `find`, but its absence is an error that lists the columns there are, and gives `cure`.
  [[nodiscard]] std::size_t require(Aliases aliases, std::string_view cure = {}) const;
  /// The column that a user chose by name, or by number from 1.
  [[nodiscard]] std::size_t select(std::string_view choice) const;
  [[nodiscard]] std::optional<std::size_t> try_select(std::string_view choice) const;

  /// "its columns are a, b, c" or "it has 3 columns and no header", for messages.
  [[nodiscard]] std::string describe() const;

 private:
  [[nodiscard]] std::optional<std::size_t> find_one(std::string_view name,
                                                    bool even_if_ignored) const;

  std::string path_;
  std::size_t count_ = 0;
  std::vector<std::string> names_;
  std::vector<std::string> keys_;
  std::vector<std::string> units_;
  std::vector<bool> ignored_;
  bool names_may_be_data_ = false;
};

}  // namespace isokern::io
