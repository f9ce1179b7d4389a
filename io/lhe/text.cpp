#include "io/lhe/text.hpp"

#include <algorithm>
#include <charconv>

#include "io/table/cells.hpp"

namespace isokern::io::lhe {

std::size_t skip_comments(std::string_view text, std::size_t from) {
  while ((from = text.find('<', from)) != none) {
    const std::string_view rest = text.substr(from);
    if (rest.starts_with("<!--")) {
      from = text.find("-->", from);
    } else if (rest.starts_with("<![CDATA[")) {
      from = text.find("]]>", from);
    } else {
      break;
    }
  }
  return from;
}

std::size_t next_tag_outside_header(std::string_view text, std::size_t from) {
  const std::size_t at = next_tag(text, from);
  if (at == none || !is_tag(text, at, "header") || tag_at(text, at).ends_with("/>")) return at;
  return text.find("</header", at);
}

std::size_t find_outside_header(std::string_view text, std::string_view name) {
  std::size_t at = 0;
  while ((at = next_tag_outside_header(text, at)) != none && !is_tag(text, at, name)) ++at;
  return at;
}

std::string_view tag_at(std::string_view text, std::size_t at) {
  const std::size_t close = text.find('>', at);
  return text.substr(at, close == none ? none : close + 1 - at);
}

std::string_view content_at(std::string_view text, std::size_t at) {
  const std::string_view rest = text.substr(at + tag_at(text, at).size());
  return rest.substr(0, next_tag(rest, 0));
}

std::optional<std::string_view> attribute(std::string_view tag, std::string_view name) {
  for (std::size_t from = 0, equals = 0; (equals = tag.find('=', from)) != none;) {
    const std::size_t open = tag.find_first_of("'\"", equals);
    const std::size_t close = open == none ? none : tag.find(tag[open], open + 1);
    if (close == none) break;
    std::string_view words = tag.substr(from, equals - from);
    if (from == 0) take_word(words);
    if (take_word(words) == name) return tag.substr(open + 1, close - open - 1);
    from = close + 1;
  }
  return std::nullopt;
}

std::string_view take_word(std::string_view& text) {
  const auto skip_past = [&](std::string_view end) {
    text.remove_prefix(std::min(text.find(end), text.size() - end.size()) + end.size());
  };
  while (!text.empty()) {
    if (is_space(text.front())) {
      text.remove_prefix(1);
    } else if (text.front() == '#') {
      skip_past("\n");
    } else if (text.starts_with("<!--")) {
      skip_past("-->");
    } else {
      break;
    }
  }
  const std::string_view word = text.substr(0, std::ranges::find_if(text, is_space) - text.begin());
  text.remove_prefix(word.size());
  return word;
}

std::optional<double> parse_real(std::string_view word) {
  if (const auto value = parse_number(word)) return value;
  const std::size_t sign = word.find_last_of("+-");
  if (sign == none || sign + 4 != word.size()) return std::nullopt;
  return parse_number(std::string(word).insert(sign, 1, 'E'));
}

std::string format_real(double value) {
  char digits[32];
  return {digits,
          std::to_chars(digits, std::end(digits), value, std::chars_format::scientific).ptr};
}

void Editor::replace(std::string_view word, std::string_view with) {
  const auto before = static_cast<std::size_t>(word.data() - rest_.data());
  out_.append(rest_.substr(0, before)).append(with);
  rest_.remove_prefix(before + word.size());
}

}  // namespace isokern::io::lhe
