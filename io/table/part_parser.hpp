#pragma once

// From a piece of a table's text to its rows.

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "io/table/chunks.hpp"
#include "io/table/layout.hpp"
#include "io/table/row.hpp"

namespace isokern::io {

/// What is known of a table before its rows are read; `Table` has the meanings.
struct TableForm {
  const Columns& columns;
  const TableOptions& options;
  const Layout& layout;
  std::span<const std::string> preamble;
  std::span<const std::size_t> needed;
  std::span<const std::size_t> needed_names;
};

/// Calls `parse` with each row of `text`, as Parser::parse describes.
std::string_view parse_rows(const TableForm& form, std::string_view text, Stop stop, Part& part,
                            std::function<void(Row&, Part&)> parse);

[[noreturn]] void refuse_long_line(const std::string& path, std::int64_t line);

}  // namespace isokern::io
