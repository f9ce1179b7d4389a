#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/table/cells.hpp"
#include "io/table/options.hpp"

namespace isokern::io {

using Cells = std::vector<std::string>;

/// How a text table is laid out.
struct Layout {
  char separator = blanks;
  std::size_t columns = 0;
  Cells names;  ///< One for each column, or none.
  Cells units;  ///< Those of ECSV.
  /// The names came from a comment or from words between spaces, so they may be a title.
  bool names_may_be_prose = false;
  /// Only one name stands where rows have a value, so they may be a damaged first row.
  bool names_may_be_data = false;
  /// The first column holds names, so `#12` at the start of a line may be one.
  bool starts_with_names = false;
  std::optional<std::int64_t> stated_rows;
  std::size_t body = 0;       ///< The line after the header, or whatever else is no comment.
  std::size_t first_row = 0;  ///< The lines before this one are not data.
  Cells header;               ///< As the file has it; empty if the names are not from a row.
  std::vector<Cells> above;   ///< The other rows above the body, which joined files repeat too.
  std::vector<Cells> sample;  ///< The first rows that have every column.
};

/// Works out what `options` leave open from the first lines of a file. A line that could be a
/// damaged data row is never taken for a title, so that reading it fails.
Layout detect_layout(const std::string& path, std::span<const std::string> text,
                     const TableOptions& options);

/// The cells of a line that starts like a comment, without its mark.
Cells cells_of_comment(std::string_view line, std::string_view mark, char separator);

/// Whether such a line starts with a name such as `#12`, and goes on with a number.
bool is_numbered_row(std::string_view line, char separator);

}  // namespace isokern::io
