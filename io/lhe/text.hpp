#pragma once

// The pieces of a Les Houches file. It looks like XML but seldom is, so tags are found, not parsed.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace isokern::io::lhe {

inline constexpr std::size_t none = std::string_view::npos;

inline bool is_space(char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; }
inline bool is_blank(std::string_view text) { return text.find_first_not_of(" \n\t\r") == none; }

/// The part of next_tag that is seldom needed.
std::size_t skip_comments(std::string_view text, std::size_t from);

/// The first `<` at or after `from` that does not open a comment or CDATA, nor lie in one.
inline std::size_t next_tag(std::string_view text, std::size_t from) {
  const std::size_t at = text.find('<', from);
  return at != none && at + 1 < text.size() && text[at + 1] == '!' ? skip_comments(text, at) : at;
}

/// As next_tag, passing over `<header>` and all that it holds.
std::size_t next_tag_outside_header(std::string_view text, std::size_t from);

/// The first of those that is `name`.
std::size_t find_outside_header(std::string_view text, std::string_view name);

/// Whether the tag at `at` is `name`, as in "event" or "/event".
inline bool is_tag(std::string_view text, std::size_t at, std::string_view name) {
  const std::size_t after = at + 1 + name.size();
  return after < text.size() && text.substr(at + 1, name.size()) == name &&
         (is_space(text[after]) || text[after] == '>' || text[after] == '/');
}

/// The tag at `at`, with its brackets.
std::string_view tag_at(std::string_view text, std::size_t at);

/// The text between the tag at `at` and the next one.
std::string_view content_at(std::string_view text, std::size_t at);

/// The value of an attribute of `tag`, without its quotes.
std::optional<std::string_view> attribute(std::string_view tag, std::string_view name);

/// Removes the next word from `text` and returns it, skipping `#` comments; empty at the end.
std::string_view take_word(std::string_view& text);

/// Also reads `0.5-100`, which is how Fortran writes an exponent of three digits.
std::optional<double> parse_real(std::string_view word);

/// The shortest scientific form that reads back exactly.
std::string format_real(double value);

/// Copies a text to the end of `out` with some words replaced.
class Editor {
 public:
  Editor(std::string_view text, std::string& out) : rest_(text), out_(out) {}

  /// `word` points into the text, past all that have been replaced.
  void replace(std::string_view word, std::string_view with);
  void finish() { out_ += rest_; }

 private:
  std::string_view rest_;
  std::string& out_;
};

}  // namespace isokern::io::lhe
