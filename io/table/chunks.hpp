#pragma once

// Parsing a text on many threads and ranks, with the result of parsing it from start to end.
//
// The text is cut into blocks of one size. The whole lines inside each are parsed at the same time,
// on the guess that nothing before them matters. Then the blocks are settled in order: the line
// across each seam is parsed, and so, once more, is a block for which the guess was wrong or that
// failed. Only those errors are thrown, and they are the first in the file.

#include <functional>
#include <limits>
#include <string_view>

#include "io/source.hpp"
#include "io/table/part.hpp"

namespace isokern::io {

/// Where a piece of text stops. Only `anywhere` can be within a line, or within a CRLF.
enum class Stop { anywhere, at_line_end, at_file_end };

struct Parser {
  /// Adds `text` to the part, and returns what it cannot parse without the text that follows.
  std::function<std::string_view(std::string_view text, Stop, Part&)> parse;
  /// Gets the parts in order, some at a time, on the calling thread of every rank.
  std::function<void(Parts)> take;
  /// `parse` fails beyond these, if it knows what came before.
  std::int64_t most_rows = std::numeric_limits<std::int64_t>::max();
  /// Whether `parse` must see each line once, and in order.
  bool in_order = false;
};

/// Parses the rest of `source`, which follows the text that `tally` describes. Returns that of all.
Tally parse_in_chunks(Source& source, Workers& workers, const Tally& tally, const Parser& parser);

}  // namespace isokern::io
