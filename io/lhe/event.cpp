#include "io/lhe/event.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/lhe/text.hpp"
#include "io/table/cells.hpp"

namespace isokern::io::lhe {
namespace {

constexpr int words_per_particle = 13;

[[noreturn]] void refuse(const Event& event, std::string_view word, std::string_view field,
                         std::string_view expected) {
  fail_at(std::string(event.path), event.offset + (word.data() - event.text.data()),
          fmt::format("{} is '{}', expected {}; mend or remove this event", field,
                      word.substr(0, 40), expected));
}

std::int64_t take_integer(const Event& event, std::string_view& text, std::string_view field) {
  const std::string_view word = take_word(text);
  const auto value = parse_integer<std::int64_t>(word);
  if (!value) refuse(event, word, field, "a whole number");
  return *value;
}

std::int64_t count_words(std::string_view text) {
  std::int64_t count = 0;
  while (!take_word(text).empty()) ++count;
  return count;
}

/// Nothing unless the tag at `at` holds variations.
std::optional<VariationTag> variation_at(std::string_view text, std::size_t at) {
  if (is_tag(text, at, "wgt")) return VariationTag::wgt;
  if (is_tag(text, at, "weights")) return VariationTag::weights;
  if (!is_tag(text, at, "weight")) return std::nullopt;
  const bool matrix_element = attribute(tag_at(text, at), "name").value_or("").starts_with("sqme");
  return matrix_element ? std::nullopt : std::optional(VariationTag::weight);
}

std::string_view id_at(std::string_view text, std::size_t at, VariationTag tag) {
  if (tag == VariationTag::weights) return {};
  return attribute(tag_at(text, at), tag == VariationTag::wgt ? "id" : "name").value_or("");
}

/// Nothing if the words run out.
std::optional<Particle> take_particle(std::string_view& text) {
  constexpr int first_of_momentum = 6;
  std::array<std::string_view, words_per_particle> words;
  for (std::string_view& word : words) word = take_word(text);
  if (words.back().empty()) return std::nullopt;
  Particle particle{parse_integer<std::int64_t>(words[0]).value_or(0),
                    parse_integer<int>(words[1]) == 1};
  for (std::size_t k = 0; k < particle.momentum.size(); ++k) {
    particle.momentum[k] = parse_real(words[first_of_momentum + k]).value_or(0);
  }
  return particle;
}

/// Calls `visit(word, value)` for each number in the element at `at`.
template <class Visit>
void for_each_value(const Event& event, std::size_t at, const Visit& visit) {
  const std::string_view tag = tag_at(event.text, at);
  if (tag.find('<', 1) != none) refuse(event, tag, "a weight's tag", "'>' before the next '<'");
  if (tag.ends_with("/>")) return;
  std::string_view values = content_at(event.text, at);
  for (std::string_view word; !(word = take_word(values)).empty();) {
    const std::optional<double> value = parse_real(word);
    if (!value) refuse(event, word, "a weight variation", "a number");
    visit(word, *value);
  }
}

}  // namespace

EventHead read_head(const Event& event) {
  const std::size_t open = event.text.find('<');
  const std::string_view tag = tag_at(event.text, open);
  std::string_view fields = event.text.substr(open + tag.size());
  EventHead head;
  head.particles = take_integer(event, fields, "NUP");
  head.process = take_integer(event, fields, "IDPRUP");
  head.weight_text = take_word(fields);
  head.weight = parse_real(head.weight_text).value_or(NAN);
  if (!(std::abs(head.weight) <= largest_weight)) {
    refuse(event, head.weight_text, "XWGTUP", "a finite number within 1e100");
  }
  std::optional<std::string_view> trials = attribute(tag, "trials");
  if (!trials) trials = attribute(tag, "ntries");
  if (trials) {
    head.trials_text = *trials;
    head.trials = parse_real(trim(*trials)).value_or(NAN);
    if (!(*head.trials >= 0 && *head.trials <= largest_weight)) {
      refuse(event, *trials, "trials", "a count");
    }
  }
  return head;
}

std::string_view particle_lines(const Event& event, const EventHead& head) {
  constexpr int after_weight = 3;
  std::string_view rest = event.text.substr(head.weight_text.data() - event.text.data());
  rest.remove_prefix(head.weight_text.size());
  rest = rest.substr(0, next_tag(rest, 0));
  const std::string_view bare = rest.substr(0, rest.find('#'));
  const std::size_t first = bare.find('\n');
  std::size_t last = first;
  for (std::int64_t k = 0; k < head.particles && last != none; ++k)
    last = bare.find('\n', last + 1);
  if (last != none) return bare.substr(first, last - first);
  // Line ends are optional, and comments may stand between the particles.
  for (int k = 0; k < after_weight; ++k) take_word(rest);
  const std::int64_t whole = count_words(rest) / words_per_particle;
  if (whole < head.particles) {
    fail_at(std::string(event.path), event.offset,
            fmt::format("NUP is {}, but this event lists {} particles; mend or remove it",
                        head.particles, whole));
  }
  return rest;
}

std::vector<Particle> read_particles(std::string_view lines, const EventHead& head) {
  std::vector<Particle> particles;
  while (std::ssize(particles) < head.particles) {
    const std::optional<Particle> particle = take_particle(lines);
    if (!particle) break;
    particles.push_back(*particle);
  }
  return particles;
}

double read_last_pz(std::string_view lines, const EventHead& head) {
  constexpr int words_from_pz = 5;
  std::size_t begin = lines.size();
  std::size_t end = begin;
  for (int k = 0; k < words_from_pz; ++k) {
    for (end = begin; end > 0 && is_space(lines[end - 1]);) --end;
    for (begin = end; begin > 0 && !is_space(lines[begin - 1]);) --begin;
  }
  // Only lines that are irregular end in a line break, or hold comments.
  if (lines.find('\n', begin) == none && lines.find('#', begin) == none) {
    return parse_real(lines.substr(begin, end - begin)).value_or(0);
  }
  const std::vector<Particle> all = read_particles(lines, head);
  return all.empty() ? 0 : all.back().momentum[2];
}

std::vector<Variation> variations(const Event& event) {
  std::vector<Variation> found;
  for (const std::size_t at : event.variation_tags) {
    const std::optional<VariationTag> tag = variation_at(event.text, at);
    if (!tag) continue;
    std::vector<double> values;
    for_each_value(event, at, [&](std::string_view, double value) { values.push_back(value); });
    found.push_back({*tag, id_at(event.text, at, *tag), std::move(values)});
  }
  return found;
}

std::vector<std::string> variation_ids(const Event& event) {
  std::vector<std::string> ids;
  for (const std::size_t at : event.variation_tags) {
    const std::optional<VariationTag> tag = variation_at(event.text, at);
    if (tag && tag != VariationTag::weights) ids.emplace_back(id_at(event.text, at, *tag));
  }
  std::ranges::sort(ids);
  return ids;
}

VariationLayout::VariationLayout(const Event& event) {
  for (const std::size_t at : event.variation_tags) {
    tags_.emplace_back(tag_at(event.text, at));
    has_list_ = has_list_ || is_tag(event.text, at, "weights");
  }
}

bool VariationLayout::fits(const Event& event) const {
  return std::ranges::equal(event.variation_tags, tags_,
                            [&](std::size_t at, const std::string& tag) {
                              return event.text.substr(at).starts_with(tag);
                            });
}

std::int64_t list_length(const Event& event) {
  std::int64_t length = 0;
  for (const std::size_t at : event.variation_tags) {
    if (is_tag(event.text, at, "weights")) length += count_words(content_at(event.text, at));
  }
  return length;
}

void append_reweighted(const Event& event, const EventHead& head, double weight,
                       const Factors& factors, std::string& out) {
  const std::string_view text = event.text;
  Editor editor(text, out);
  if (head.trials.value_or(1) != 1) editor.replace(head.trials_text, "1");
  if (weight == head.weight) return editor.finish();
  editor.replace(head.weight_text, format_real(weight));
  for (std::size_t at = head.weight_text.data() - text.data(); (at = next_tag(text, at)) != none;
       ++at) {
    const std::optional<VariationTag> tag = variation_at(text, at);
    if (!tag || factors.include(*tag, tag == VariationTag::weight ? id_at(text, at, *tag) : ""))
      continue;
    for_each_value(event, at, [&](std::string_view word, double value) {
      // In this order, a copy of XWGTUP stays one.
      const double scaled = value / head.weight * weight;
      if (std::isfinite(value) && value != 0) editor.replace(word, format_real(scaled));
    });
  }
  editor.finish();
}

}  // namespace isokern::io::lhe
