#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/table/cells.hpp"

namespace isokern::io {

/// How a text table is laid out.
struct Layout {
  char separator = blanks;
  std::size_t columns = 0;
  std::vector<std::string> names;  ///< One for each column, or none.
  /// The names came from a comment or from words between spaces, so they may be a title.
  bool names_may_be_prose = false;
  /// Some names look like values, so they may be a first row of data.
  bool names_may_be_data = false;
  std::optional<std::int64_t> stated_rows;
  std::size_t first_row = 0;  ///< The lines before this one are not data.
};

/// Works the layout out from the first lines of a file. A line that could be a damaged data row is
/// never taken for a title, so that reading it fails.
Layout detect_layout(std::span<const std::string> lines);

}  // namespace isokern::io
