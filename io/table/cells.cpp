#include "io/table/cells.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace isokern::io {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(&*text.begin(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

/// Moves the quoted text at `in` to `out`, undoubling quotes. Returns whether it was closed.
bool unquote(char*& in, const char* end, char*& out) {
  for (++in; in != end; ++in) {
    if (*in == '"') {
      ++in;
      if (in == end || *in != '"') return true;
    }
    *out++ = *in;
  }
  return false;
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

bool is_comment(std::string_view text) {
  constexpr std::string_view errors[] = {"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",
                                         "#NAME?", "#NUM!",   "#NULL!"};
  text = trim(text);
  return text.starts_with('#') &&
         std::ranges::none_of(errors, [&](auto error) { return text.starts_with(error); });
}

bool split(std::string& line, char separator, std::vector<std::string_view>& cells) {
  cells.clear();
  const bool by_blanks = separator == blanks;
  char* in = line.data();
  const char* end = in + line.size();
  const char other_end = by_blanks ? '\t' : separator;
  const auto ends_cell = [=](char c) { return c == separator || c == other_end; };
  bool closed = true;
  while (true) {
    while (in != end && is_blank(*in) && (by_blanks || *in != separator)) ++in;
    if (by_blanks && (in == end || (*in == '#' && is_comment({in, end})))) return closed;
    char* const start = in;
    if (in != end && *in == '"') {
      char* out = in;
      closed = unquote(in, end, out);
      while (in != end && !ends_cell(*in)) *out++ = *in++;
      cells.push_back(trim({start, out}));
    } else {
      while (in != end && !ends_cell(*in)) ++in;
      const char* stop = in;
      while (stop != start && is_blank(stop[-1])) --stop;
      cells.emplace_back(start, stop - start);
    }
    if (in == end) return closed;
    ++in;
  }
}

std::optional<double> parse_number(std::string_view text, bool decimal_comma) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (text.empty()) return std::nullopt;
  if (const auto value = parse_plain(text)) return value;
  std::string respelled(text);
  for (char& c : respelled) {
    if (c == 'D' || c == 'd') c = 'e';
    if (c == ',' && decimal_comma) c = '.';
  }
  return parse_plain(respelled);
}

std::string_view bracketed_unit(std::string_view name) {
  const std::size_t open = name.find_last_of("([");
  if (open == std::string_view::npos || !(name.ends_with(')') || name.ends_with(']'))) return {};
  return trim(name.substr(open + 1, name.size() - open - 2));
}

std::string name_key(std::string_view name) {
  if (!bracketed_unit(name).empty()) name = name.substr(0, name.find_last_of("(["));
  std::string key;
  for (const unsigned char c : name) {
    if (c >= 0x80 || std::isalnum(c) != 0) key += static_cast<char>(std::tolower(c));
  }
  return key;
}

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words(1);
  for (const unsigned char c : text) {
    if (std::isalnum(c) != 0) {
      words.back() += static_cast<char>(std::tolower(c));
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  return words;
}

}  // namespace isokern::io
