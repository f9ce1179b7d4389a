#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/workers.hpp"

namespace isokern::io {

/// What stands for "no value": an empty cell, the usual words such as NA and NaN, and those that
/// the user adds.
class MissingValues {
 public:
  /// "none" makes the usual words ordinary text.
  void add(const std::string& word);

  [[nodiscard]] bool has(std::string_view cell) const;
  [[nodiscard]] bool has(double value) const;
  /// In a column of names, where NA may be one, only these are missing.
  [[nodiscard]] bool is_empty_or_added(std::string_view cell) const;
  [[nodiscard]] bool has_usual() const { return has_usual_; }
  [[nodiscard]] bool has_numbers() const { return !numbers_.empty(); }

 private:
  std::vector<std::string> words_;
  std::vector<double> numbers_;
  bool has_usual_ = true;
};

/// `first_line` is the header even if it is a comment.
enum class HeaderRow { detect, first, first_line, none };

/// What the user has said of a table, in place of what would be detected.
struct TableOptions {
  char separator = 0;
  char decimal = 0;
  HeaderRow header = HeaderRow::detect;
  std::vector<std::string> names = {};  ///< For a table with no header.
  std::int64_t skip_rows = 0;
  bool may_state_rows = true;  ///< Whether a whole number alone above the rows is their count.
  std::string comment = "#";   ///< Empty for none.
  MissingValues missing = {};
  bool skip_missing = false;
  std::vector<std::string> ignored_columns = {};
  std::string date_format = {};
  std::string encoding = {};
  std::string hdu = {};
};

/// A file, how it is read, and by whom.
struct InputFile {
  InputFile(std::string its_path, TableOptions its_options = {},
            Workers& its_workers = Workers::one())
      : path(std::move(its_path)), options(std::move(its_options)), workers(&its_workers) {}

  std::string path;
  TableOptions options;
  Workers* workers;
};

}  // namespace isokern::io
