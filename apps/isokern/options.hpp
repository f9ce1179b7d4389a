#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <isokern/runtime/options.hpp>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

namespace isokern::cli {

/// One value of an option, as given. A folder to read gives one for each of its files that is read.
struct Argument {
  enum class Role { setting, input, output };

  Role role;
  std::string option;
  std::string value;
};

/// Declares the arguments of one subcommand. It keeps CLI11, which is slow to compile, to one file.
/// A name without dashes is positional. Values are stored in the variables given.
class Options {
 public:
  class Option {
   public:
    explicit Option(CLI::Option* option) : option_(option) {}
    Option& required();
    /// What the help calls the value.
    Option& shown_as(const std::string& placeholder);
    /// The heading under which the help lists it.
    Option& in_group(const std::string& heading);

   private:
    CLI::Option* option_;
  };

  using Formats = std::vector<std::string_view>;

  explicit Options(CLI::App& program) : app_(&program) {}

  /// The first call: names the subcommand.
  void name(const std::string& name, const std::string& description);

  /// Files or folders to read, and a file to write. No output may replace an input.
  Option input(const std::string& name, std::string& path, const std::string& help);
  Option inputs(const std::string& name, std::vector<std::string>& paths, const std::string& help);
  /// A file to read, unless `is_setting` holds for what is given.
  Option input_or(const std::string& name, std::string& value,
                  std::function<bool(const std::string&)> is_setting, const std::string& help);
  /// `formats` are the extensions of what it writes there; a name that promises another is refused.
  Option output(const std::string& name, std::string& path, const std::string& help,
                Formats formats = {"csv"});
  /// Lets an output replace the file of one input, which the command reads whole first.
  void may_replace(const std::string& output, const std::string& input) {
    replaceable_ = {output, input};
  }
  /// Says that the command also reads the files that `find` returns after parsing.
  void further_inputs(std::function<std::vector<std::string>()> find) {
    further_inputs_ = std::move(find);
  }

  /// An option that takes one value each time that it is given.
  Option repeated(const std::string& name, std::vector<std::string>& values,
                  const std::string& help);

  void flag(const std::string& name, bool& value, const std::string& help);

  /// T is std::string, a finite double, std::int64_t or std::uint64_t.
  template <class T>
  Option value(const std::string& name, T& value, const std::string& help) {
    return parsed(name, help,
                  [name, &value](const std::string& text) { parse(name, text, value); });
  }

  /// A comma-separated list.
  template <class T>
  Option value(const std::string& name, std::vector<T>& values, const std::string& help) {
    return parsed(name, help, [name, &values](const std::string& text) {
      for (const std::string& item : split_list(text)) parse(name, item, values.emplace_back());
    });
  }

  template <class T>
  Option value(const std::string& name, std::optional<T>& value, const std::string& help) {
    return parsed(name, help,
                  [name, &value](const std::string& text) { parse(name, text, value.emplace()); });
  }

  /// One of `choices`; `value` is a T or a std::optional<T>.
  template <class T, class Target>
  Option choice(const std::string& name, Target& value,
                const std::vector<std::pair<std::string, T>>& choices, const std::string& help) {
    std::vector<std::string> words;
    words.reserve(choices.size());
    for (const auto& choice : choices) words.push_back(choice.first);
    return one_of(name, words, help,
                  [choices, &value](std::size_t k) { value = choices[k].second; });
  }

  /// Declares every option of a job, under the name and with the help that it states.
  template <class Job>
  void of_job(Job& job) {
    job.each_option([&](auto& member, const runtime::Option& option) { add(member, option); });
  }

  /// Likewise, under a heading in the help.
  template <class Job>
  void of_job(Job& job, const std::string& heading) {
    const std::string usual = list_under(heading);
    of_job(job);
    list_under(usual);
  }

  /// One of them. A flag whose default is true becomes `--no-NAME`.
  void add(bool& member, const runtime::Option& option);

  template <runtime::Choice T>
  void add(T& member, const runtime::Option& option) {
    std::vector<std::string> words;
    for (const auto& word : runtime::offered<typename runtime::Held<T>::Type>(option)) {
      words.emplace_back(word.first);
    }
    one_of(spelled(option), words, help_with(option, runtime::chosen_word(member, option)),
           [=, &member](std::size_t k) { runtime::choose(member, option, words[k]); });
  }

  template <class T>
  void add(T& member, const runtime::Option& option) {
    std::string usual;
    if constexpr (std::is_arithmetic_v<T>) usual = fmt::format("{}", member);
    value(spelled(option), member, help_with(option, usual)).shown_as(option.placeholder);
  }

  /// One that has been declared.
  [[nodiscard]] Option named(const std::string& name) const;
  /// After parsing: whether the user gave it.
  [[nodiscard]] bool given(const std::string& name) const;

  /// An option that `store` parses; it throws InvalidArgument for a bad value.
  Option parsed(const std::string& name, const std::string& help,
                const std::function<void(const std::string&)>& store);

  /// After parsing: whether this subcommand was named.
  [[nodiscard]] bool chosen() const;
  [[nodiscard]] std::string command_name() const;
  [[nodiscard]] std::vector<Argument> arguments() const;
  [[nodiscard]] std::vector<std::string> input_paths() const;
  /// After parsing: throws InvalidArgument if an output is also an input or another output, or has
  /// the name of another format.
  void check_paths() const;

  static std::vector<std::string> split_list(const std::string& text);
  static std::string spelled(const runtime::Option& option);

 private:
  /// Sets the heading of the options that follow, and returns the one before.
  std::string list_under(const std::string& heading);
  [[nodiscard]] bool names_file(const CLI::Option* input, const std::string& value) const;
  static std::string help_with(const runtime::Option& option, std::string_view usual);
  static void parse(const std::string& name, const std::string& text, std::string& value);
  static void parse(const std::string& name, const std::string& text, double& value);
  static void parse(const std::string& name, const std::string& text, std::int64_t& value);
  static void parse(const std::string& name, const std::string& text, std::uint64_t& value);

  Option one_of(const std::string& name, const std::vector<std::string>& words,
                const std::string& help, const std::function<void(std::size_t)>& store);

  CLI::App* app_;
  std::vector<CLI::Option*> inputs_;
  std::map<const CLI::Option*, std::function<bool(const std::string&)>> is_setting_;
  std::vector<CLI::Option*> outputs_;
  std::vector<Formats> formats_;  ///< Of each output.
  std::optional<std::pair<std::string, std::string>> replaceable_;
  std::function<std::vector<std::string>()> further_inputs_;
};

class CommandLine {
 public:
  CommandLine();
  ~CommandLine();

  /// For the Options of each subcommand.
  CLI::App& program() { return *program_; }

  /// Returns false if it has only printed the help or the version. Bad usage throws
  /// InvalidArgument.
  bool parse(int argc, char** argv);

 private:
  std::unique_ptr<CLI::App> program_;
};

}  // namespace isokern::cli
