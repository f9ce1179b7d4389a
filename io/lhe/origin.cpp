#include "io/lhe/origin.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/lhe/text.hpp"

namespace isokern::io::lhe {
namespace {

constexpr std::string_view opening = "\n<!-- isokern ";
constexpr std::string_view closing = "-->";

/// 0 unless it is within the range of counts.
double count_in(std::string_view word) {
  const double count = parse_real(word).value_or(0);
  return count >= 0 && count < 0x1p63 ? count : 0;
}

}  // namespace

std::string_view origin_comment(std::string_view prologue) {
  const std::size_t begin = prologue.find(opening);
  const std::size_t end = prologue.find(closing, begin);
  return end == none ? "" : prologue.substr(begin, end + closing.size() - begin);
}

Origin parse_origin(std::string_view prologue) {
  const std::string_view comment = origin_comment(prologue);
  const std::string_view tag = comment.substr(std::min(comment.find("isokern"), comment.size()));
  const auto value_of = [&](std::string_view name) { return attribute(tag, name).value_or(""); };
  Origin origin{count_in(value_of("kept")), count_in(value_of("attempts"))};
  if (origin.kept < 1 || origin.attempts < 1) origin = {};
  for (std::string_view words = value_of("factors"); !is_blank(words);) {
    origin.factors.push_back(static_cast<std::size_t>(count_in(take_word(words))));
  }
  origin.split = value_of("split");
  return origin;
}

std::string format_origin(const Origin& origin) {
  std::string facts;
  if (origin.kept != origin.attempts) {
    facts += fmt::format(R"(kept="{}" attempts="{}" )", origin.kept, origin.attempts);
  }
  if (!origin.factors.empty()) {
    facts += fmt::format(R"(factors="{}" )", fmt::join(origin.factors, " "));
  }
  if (!origin.split.empty()) facts += fmt::format(R"(split="{}" )", origin.split);
  return facts.empty() ? facts : fmt::format("{}{}{}", opening, facts, closing);
}

}  // namespace isokern::io::lhe
