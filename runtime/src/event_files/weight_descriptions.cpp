#include "weight_descriptions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "io/error.hpp"
#include "io/lhe/text.hpp"

namespace isokern::event_files {
namespace {

namespace lhe = io::lhe;

struct Description {
  std::vector<std::string> words;
  std::map<std::string, std::string> settings;
};

Description read_description(std::string_view text) {
  std::string spaced;
  for (const char c : text) {
    if (c == '=') {
      spaced += " = ";
    } else {
      const bool separates = std::string_view("'\",;#").find(c) != lhe::none;
      spaced += separates ? ' ' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    }
  }
  Description description;
  std::vector<std::string>& words = description.words;
  for (std::string_view rest = spaced, word; !(word = lhe::take_word(rest)).empty();) {
    const std::optional<double> number = lhe::parse_real(word);
    words.push_back(number ? fmt::format("{:.5g}", *number) : std::string(word));
  }
  for (std::size_t k = 1; k + 1 < words.size(); ++k) {
    if (words[k] == "=") description.settings.emplace(words[k - 1], words[k + 1]);
  }
  return description;
}

bool contradict(const Description& a, const Description& b) {
  if (a.settings.empty() && b.settings.empty()) {
    return !a.words.empty() && !b.words.empty() && a.words != b.words;
  }
  return std::ranges::any_of(a.settings, [&](const auto& setting) {
    const auto other = b.settings.find(setting.first);
    return other != b.settings.end() && other->second != setting.second;
  });
}

}  // namespace

void require_same_descriptions(std::span<const Input> inputs) {
  const std::vector<std::string>& ids = inputs.front().header.weight_ids;
  for (std::size_t k = 0; k < ids.size(); ++k) {
    std::map<std::string_view, const Input*> wordings;
    for (const Input& input : inputs) {
      const std::string& own = input.header.weight_descriptions[k];
      if (wordings.contains(own)) continue;
      for (const auto& [earlier, source] : wordings) {
        if (!contradict(read_description(own), read_description(earlier))) continue;
        throw io::InputError(
            input.path,
            fmt::format("its weight {:.100} is '{:.200}' and that of {} is '{:.200}', and one file "
                        "cannot hold both; unweight them apart, or make their headers agree",
                        ids[k], own, source->path, earlier));
      }
      wordings.emplace(own, &input);
    }
  }
}

}  // namespace isokern::event_files
