#pragma once

// How a job's options describe themselves, so that the program and the bindings take each name,
// default and help from one place. A struct of options has a member `each_option(visit)`, which
// calls `visit(member, Option{...})` for each; the defaults are those of the members.

#include <array>
#include <isokern/core/error.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace isokern::runtime {

/// The name and the help of one option.
struct Option {
  /// As Python spells it; the program has dashes for the underscores.
  const char* name;
  const char* help;
  /// What the program's help calls the value, unless it is a flag or a choice.
  const char* placeholder = "";
  /// If not 0, only so many of an enum's first words are offered.
  std::size_t choices = 0;
  /// If not null, a further word, which leaves an optional choice open.
  const char* word_for_none = nullptr;
};

/// A word that users type, and the enumerator that it stands for.
template <class Enum>
using Word = std::pair<std::string_view, Enum>;

/// The words by which users choose an enumerator. Each family specialises it as an array of Word.
template <class Enum>
inline constexpr auto words_for = nullptr;

/// The word for `value`. Throws InvalidArgument if it has none.
template <class Enum>
std::string_view word_for(Enum value) {
  for (const auto& [word, meant] : words_for<Enum>) {
    if (meant == value) return word;
  }
  throw InvalidArgument("there is no choice " + std::to_string(static_cast<int>(value)));
}

/// The words that `option` takes, with what each means.
template <class Enum>
std::vector<Word<std::optional<Enum>>> offered(const Option& option) {
  std::vector<Word<std::optional<Enum>>> words(words_for<Enum>.begin(), words_for<Enum>.end());
  if (option.choices != 0) words.resize(option.choices);
  if (option.word_for_none != nullptr)
    words.emplace(words.begin(), option.word_for_none, std::nullopt);
  return words;
}

/// T itself, or what a std::optional holds.
template <class T>
struct Held {
  using Type = T;
};
/// An optional holds its T.
template <class T>
struct Held<std::optional<T>> {
  using Type = T;
};

template <class T>
concept Choice = std::is_enum_v<typename Held<T>::Type>;

/// Sets `member` to what `text` means. Throws InvalidArgument unless `option` takes that word.
template <Choice T>
void choose(T& member, const Option& option, std::string_view text) {
  using Enum = typename Held<T>::Type;
  const auto words = offered<Enum>(option);
  for (const auto& [word, meant] : words) {
    if (word != text) continue;
    if constexpr (std::is_enum_v<T>) {
      member = meant.value_or(member);
    } else {
      member = meant;
    }
    return;
  }
  std::string message =
      std::string(option.name) + " is '" + std::string(text) + "', expected one of";
  for (const auto& word : words) message.append(" '").append(word.first).append("',");
  message.pop_back();
  throw InvalidArgument(message);
}

/// The word for `member`; empty if it is open and has none.
template <Choice T>
std::string_view chosen_word(const T& member, const Option& option) {
  for (const auto& [word, meant] : offered<typename Held<T>::Type>(option)) {
    if (meant == member) return word;
  }
  return {};
}

}  // namespace isokern::runtime
