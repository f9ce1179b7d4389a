#pragma once

// The cells of one line of text, and the numbers in them.

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace isokern::io {

/// As a separator: any run of spaces and tabs. A comment may then also end a line.
inline constexpr char blanks = ' ';

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Whether `text` is `word`, which is in lower case, in any case.
bool spells(std::string_view text, std::string_view word);

std::string_view trim(std::string_view text);

/// Whether `text` starts with `mark`, other than as a spreadsheet's error such as `#N/A` does.
bool is_comment(std::string_view text, std::string_view mark);

/// Splits `line` into trimmed `cells`, which point into it: quotes are removed in place.
/// Returns false if a quoted cell is still open at the end.
bool split(std::string& line, char separator, std::vector<std::string_view>& cells,
           std::string_view comment = {});
/// The same for a line that has no quotes.
void split_unquoted(std::string_view line, char separator, std::vector<std::string_view>& cells,
                    std::string_view comment = {});

/// The length of the first line of `text`, and the length with its end, which is LF, CRLF or CR.
struct LineLength {
  std::size_t bare;
  std::size_t whole;
};
LineLength first_line(std::string_view text);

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
