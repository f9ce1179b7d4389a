#include "io/table/cells.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <cstring>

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

/// The highest bit of each of eight bytes that is `wanted`.
std::uint64_t find_in_eight(const char* bytes, char wanted) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  constexpr std::uint64_t low_bits = 0x7f * ones;
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof(word));
  word ^= static_cast<unsigned char>(wanted) * ones;
  return ~(((word & low_bits) + low_bits) | word | low_bits);
}

/// Quotes are heeded only in text that may be changed.
template <class Char>
bool split_cells(Char* in, const char* end, char separator, std::string_view comment,
                 std::vector<std::string_view>& cells) {
  cells.clear();
  const bool by_blanks = separator == blanks;
  const char other_end = by_blanks ? '\t' : separator;
  const auto ends_cell = [=](char c) { return c == separator || c == other_end; };
  const char comment_start = comment.empty() ? '\n' : comment.front();
  bool closed = true;
  while (true) {
    while (in != end && is_blank(*in) && (by_blanks || *in != separator)) ++in;
    if (by_blanks && (in == end || (*in == comment_start && is_comment({in, end}, comment))))
      return closed;
    Char* const start = in;
    const char* stop = nullptr;
    if constexpr (!std::is_const_v<Char>) {
      if (in != end && *in == '"') {
        char* out = in;
        closed = unquote(in, end, out);
        while (in != end && !ends_cell(*in)) *out++ = *in++;
        stop = out;
      }
    }
    if (stop != nullptr) {
      cells.push_back(trim({start, stop}));
    } else {
      while (in != end && !ends_cell(*in)) ++in;
      for (stop = in; stop != start && is_blank(stop[-1]);) --stop;
      cells.emplace_back(start, stop - start);
    }
    if (in == end) return closed;
    ++in;
  }
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

bool spells(std::string_view text, std::string_view word) {
  return std::ranges::equal(text, word, {},
                            [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
}

LineLength first_line(std::string_view text) {
  std::size_t bare = 0;
  while (text.size() - bare >= 8 &&
         (find_in_eight(&text[bare], '\n') | find_in_eight(&text[bare], '\r')) == 0)
    bare += 8;
  while (bare < text.size() && text[bare] != '\n' && text[bare] != '\r') ++bare;
  return {bare, std::min(text.size(), bare + (text.substr(bare).starts_with("\r\n") ? 2 : 1))};
}

bool is_comment(std::string_view text, std::string_view mark) {
  constexpr std::string_view errors[] = {"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",
                                         "#NAME?", "#NUM!",   "#NULL!"};
  text = trim(text);
  return !mark.empty() && text.starts_with(mark) &&
         std::ranges::none_of(errors, [&](auto error) { return text.starts_with(error); });
}

bool split(std::string& line, char separator, std::vector<std::string_view>& cells,
           std::string_view comment) {
  return split_cells(line.data(), line.data() + line.size(), separator, comment, cells);
}

void split_unquoted(std::string_view line, char separator, std::vector<std::string_view>& cells,
                    std::string_view comment) {
  const char* const end = line.data() + line.size();
  if (separator == blanks) {
    split_cells(line.data(), line.data() + line.size(), separator, comment, cells);
    return;
  }
  cells.clear();
  const char* start = line.data();
  const auto end_cell = [&](const char* stop) {
    const bool is_bare = stop == start || (*start > ' ' && stop[-1] > ' ');
    const std::string_view cell = is_bare ? std::string_view(start, stop) : trim({start, stop});
    cells.emplace_back(cell.data(), cell.size());
    start = stop + 1;
  };
  const char* at = start;
  for (; end - at >= 8; at += 8) {
    for (std::uint64_t found = find_in_eight(at, separator); found != 0; found &= found - 1)
      end_cell(at + std::countr_zero(found) / 8);
  }
  if (at != end && line.size() >= 8) {
    // The last eight bytes, less those that have been searched.
    for (std::uint64_t found = find_in_eight(end - 8, separator) >> 8 * (8 - (end - at));
         found != 0; found &= found - 1)
      end_cell(at + std::countr_zero(found) / 8);
  } else {
    for (; at != end; ++at) {
      if (*at == separator) end_cell(at);
    }
  }
  end_cell(end);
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
