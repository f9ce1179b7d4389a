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

/// The columns of a table in any format, counted from 0. Failures throw InputError.
class Columns {
 public:
  Columns() = default;
  /// `names` has one entry for each of `count` columns, or none.
  Columns(std::string path, std::size_t count, std::vector<std::string> names);

  [[nodiscard]] std::size_t size() const { return count_; }
  [[nodiscard]] bool named() const { return !names_.empty(); }
  /// The name as the file has it; without one, the number from 1.
  [[nodiscard]] std::string name(std::size_t column) const;

  /// The column with the best of `aliases`. Two columns of that name are an error.
  [[nodiscard]] std::optional<std::size_t> find(Aliases aliases) const;
  /// As `find`, but its absence is an error that lists the columns there are.
  [[nodiscard]] std::size_t require(Aliases aliases) const;
  /// The column that a user chose by name, or by number from 1.
  [[nodiscard]] std::size_t select(std::string_view choice) const;
  [[nodiscard]] std::optional<std::size_t> try_select(std::string_view choice) const;

  /// "its columns are a, b, c" or "it has 3 columns and no header", for messages.
  [[nodiscard]] std::string describe() const;

 private:
  std::string path_;
  std::size_t count_ = 0;
  std::vector<std::string> names_;
};

}  // namespace isokern::io
