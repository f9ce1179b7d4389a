#pragma once

// The cells of one line of text, and the numbers in them.

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace isokern::io {

/// As a separator: any run of spaces and tabs, with `#` starting a comment.
inline constexpr char blanks = ' ';

std::string_view trim(std::string_view text);

/// Whether `text` starts with `#`, other than as a spreadsheet's error such as `#N/A` does.
bool is_comment(std::string_view text);

/// Splits `line` into trimmed `cells`, which point into it: quotes are removed in place.
/// Returns false if a quoted cell is still open at the end.
bool split(std::string& line, char separator, std::vector<std::string_view>& cells);

/// The correctly rounded value of all of `text`, which may be `+1.5`, `1.5D3`, `nan` or `inf`.
std::optional<double> parse_number(std::string_view text, bool decimal_comma = false);

/// A name as it is compared: in lower case, letters and digits only, without a unit in brackets.
std::string name_key(std::string_view name);

/// The runs of letters and digits in `text`, in lower case.
std::vector<std::string> words_of(std::string_view text);

/// What stands in brackets at the end of a name such as `RA (deg)`; empty if nothing does.
std::string_view bracketed_unit(std::string_view name);

/// Digits, with a sign or none; nothing if `text` is anything else, or does not fit.
template <class Integer>
std::optional<Integer> parse_integer(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Integer value = 0;
  const char* begin = text.data();
  const auto [stop, error] = std::from_chars(begin, begin + text.size(), value);
  if (error != std::errc() || stop != begin + text.size()) return std::nullopt;
  return value;
}

}  // namespace isokern::io
