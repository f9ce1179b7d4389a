#include "options.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <filesystem>
#include <isokern/core/error.hpp>
#include <regex>
#include <set>

#include "io/formats.hpp"
#include "io/output.hpp"
#include "io/table/cells.hpp"

namespace isokern::cli {
namespace {

namespace fs = std::filesystem;
using detail::require;

template <class Integer>
void parse_integer(const std::string& name, const std::string& text, Integer& value) {
  const auto parsed = io::parse_integer<Integer>(text);
  require(parsed.has_value(), name, " is '", text,
          std::is_signed_v<Integer> ? "', expected a whole number"
                                    : "', expected a whole number from 0");
  value = parsed.value_or(0);
}

std::vector<std::string> values_of(const std::vector<CLI::Option*>& options) {
  std::vector<std::string> values;
  for (const CLI::Option* option : options) {
    values.insert(values.end(), option->results().begin(), option->results().end());
  }
  return values;
}

/// Whether gp-mean reads a file of this name in its folder.
bool is_term(const fs::path& file) {
  static const std::regex term(R"([a-e]\.(mats|npy)(\.gz)?)");
  return std::regex_match(file.filename().string(), term);
}

std::set<fs::path> terms_in(const fs::path& folder) {
  std::set<fs::path> terms;
  std::error_code no_folder;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, no_folder)) {
    if (is_term(entry)) terms.insert(entry);
  }
  return terms;
}

/// Whether writing `output` would replace `other`, or a term that gp-mean reads in that folder.
bool replaces(const fs::path& output, const fs::path& other) {
  std::error_code absent;
  if (output == "-" || fs::is_other(output, absent) || fs::is_directory(output, absent))
    return false;
  const auto resolved = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(io::link_target(path), absent), absent);
  };
  const fs::path target = resolved(output);
  const auto is_target = [&](const fs::path& path) {
    return target == resolved(path) || fs::equivalent(target, path, absent);
  };
  return is_target(other) || std::ranges::any_of(terms_in(other), is_target) ||
         (fs::equivalent(target.parent_path(), other, absent) && is_term(target));
}

}  // namespace

Options::Option& Options::Option::required() {
  option_->required();
  return *this;
}

Options::Option& Options::Option::shown_as(const std::string& placeholder) {
  option_->type_name(placeholder);
  return *this;
}

Options::Option& Options::Option::in_group(const std::string& heading) {
  option_->group(heading);
  return *this;
}

void Options::name(const std::string& name, const std::string& description) {
  app_ = app_->add_subcommand(name, description);
}

Options::Option Options::input(const std::string& name, std::string& path,
                               const std::string& help) {
  return Option(inputs_.emplace_back(app_->add_option(name, path, help))).shown_as("FILE");
}

Options::Option Options::input_or(const std::string& name, std::string& value,
                                  std::function<bool(const std::string&)> is_setting,
                                  const std::string& help) {
  const Option option = input(name, value, help);
  is_setting_[inputs_.back()] = std::move(is_setting);
  return option;
}

bool Options::names_file(const CLI::Option* input, const std::string& value) const {
  const auto test = is_setting_.find(input);
  return test == is_setting_.end() || !test->second(value);
}

std::string Options::list_under(const std::string& heading) {
  std::string before = app_->option_defaults()->get_group();
  app_->option_defaults()->group(heading);
  return before;
}

Options::Option Options::inputs(const std::string& name, std::vector<std::string>& paths,
                                const std::string& help) {
  CLI::Option* option = inputs_.emplace_back(app_->add_option(name, paths, help));
  if (name.starts_with('-')) option->allow_extra_args(false);
  return Option(option).shown_as("FILE");
}

Options::Option Options::repeated(const std::string& name, std::vector<std::string>& values,
                                  const std::string& help) {
  return Option(app_->add_option(name, values, help)->allow_extra_args(false));
}

Options::Option Options::output(const std::string& name, std::string& path, const std::string& help,
                                Formats formats) {
  formats_.push_back(std::move(formats));
  return Option(outputs_.emplace_back(app_->add_option(name, path, help))).shown_as("FILE");
}

void Options::flag(const std::string& name, bool& value, const std::string& help) {
  app_->add_flag(name, value, help);
}

void Options::add(bool& member, const runtime::Option& option) {
  if (!member) return flag(spelled(option), member, option.help);
  std::string help = option.help;
  help.front() = static_cast<char>(std::tolower(help.front()));
  app_->add_flag_callback(
      "--no-" + spelled(option).substr(2), [&member] { member = false; }, "Do not " + help);
}

std::string Options::spelled(const runtime::Option& option) {
  std::string name = std::string("--") + option.name;
  std::ranges::replace(name, '_', '-');
  return name;
}

std::string Options::help_with(const runtime::Option& option, std::string_view usual) {
  return usual.empty() ? option.help : fmt::format("{} (default: {})", option.help, usual);
}

Options::Option Options::named(const std::string& name) const {
  return Option(app_->get_option(name));
}

bool Options::given(const std::string& name) const { return app_->count(name) != 0; }

Options::Option Options::parsed(const std::string& name, const std::string& help,
                                const std::function<void(const std::string&)>& store) {
  return Option(app_->add_option_function<std::string>(name, store, help)).shown_as("VALUE");
}

Options::Option Options::one_of(const std::string& name, const std::vector<std::string>& words,
                                const std::string& help,
                                const std::function<void(std::size_t)>& store) {
  const std::string listed = fmt::format("{}", fmt::join(words, "|"));
  const auto look_up = [=](const std::string& text) {
    const auto word = std::ranges::find(words, text);
    require(word != words.end(), name, " is '", text, "', expected ", listed);
    store(word - words.begin());
  };
  return parsed(name, help, look_up).shown_as(listed);
}

void Options::parse(const std::string& /*name*/, const std::string& text, std::string& value) {
  value = text;
}

void Options::parse(const std::string& name, const std::string& text, double& value) {
  value = io::parse_number(text).value_or(NAN);
  require(std::isfinite(value), name, " has '", text, "', expected a finite number");
}

void Options::parse(const std::string& name, const std::string& text, std::int64_t& value) {
  parse_integer(name, text, value);
}

void Options::parse(const std::string& name, const std::string& text, std::uint64_t& value) {
  parse_integer(name, text, value);
}

std::vector<std::string> Options::split_list(const std::string& text) {
  std::string line = text;
  std::vector<std::string_view> items;
  io::split(line, ',', items);
  return {items.begin(), items.end()};
}

bool Options::chosen() const { return app_->parsed(); }
std::string Options::command_name() const { return app_->get_name(); }

std::vector<Argument> Options::arguments() const {
  std::vector<Argument> all;
  for (const CLI::Option* option : app_->get_options()) {
    const Argument::Role role = std::ranges::count(inputs_, option) > 0 ? Argument::Role::input
                                : std::ranges::count(outputs_, option) > 0
                                    ? Argument::Role::output
                                    : Argument::Role::setting;
    for (const std::string& value : option->results()) {
      if (!names_file(option, value)) {
        all.push_back({Argument::Role::setting, option->get_name(), value});
        continue;
      }
      if (std::error_code absent;
          role != Argument::Role::input || !fs::is_directory(value, absent)) {
        all.push_back({role, option->get_name(), value});
        continue;
      }
      for (const fs::path& term : terms_in(value)) {
        all.push_back({role, option->get_name() + "/" + term.filename().string(), term});
      }
    }
  }
  if (!further_inputs_) return all;
  for (const std::string& path : further_inputs_())
    all.push_back({Argument::Role::input, "a further input", path});
  return all;
}

std::vector<std::string> Options::input_paths() const {
  std::vector<std::string> paths;
  for (const CLI::Option* input : inputs_) {
    std::ranges::copy_if(input->results(), std::back_inserter(paths),
                         [&](const std::string& value) { return names_file(input, value); });
  }
  if (further_inputs_) std::ranges::copy(further_inputs_(), std::back_inserter(paths));
  return paths;
}

void Options::check_paths() const {
  std::vector<std::string> taken = input_paths();
  require(std::ranges::count(taken, "-") <= 1,
          "standard input can be read only once; save it as a file");
  std::erase(taken, "-");
  for (const std::string& input : taken) require(!input.empty(), "an input's name is empty");
  if (replaceable_ && given(replaceable_->first) && given(replaceable_->second)) {
    const std::string input = app_->get_option(replaceable_->second)->results().front();
    const auto listed = std::ranges::find(taken, input);
    // From here on the output stands for that file.
    if (listed != taken.end() &&
        replaces(app_->get_option(replaceable_->first)->results().front(), input))
      taken.erase(listed);
  }
  for (const std::string& output : values_of(outputs_)) {
    require(!output.empty(), "an output's name is empty");
    const std::optional<int> descriptor = io::descriptor_named(output);
    require(!descriptor || fcntl(*descriptor, F_GETFD) >= 0, output, " is not open");
    for (const std::string& other : taken) {
      require(!replaces(output, other), "the output ", output, " would replace ", other,
              ", which this command also uses; choose another name");
    }
    taken.push_back(output);
  }
  for (std::size_t k = 0; k < outputs_.size(); ++k) {
    for (const std::string& output : outputs_[k]->results())
      io::require_fitting_name(output, formats_[k]);
  }
}

CommandLine::CommandLine()
    : program_(std::make_unique<CLI::App>(
          "Pair counts, pixel tracks, batched linear algebra, Gaussian processes and unweighting, "
          "with the same bits on a CPU and a GPU. Run 'isokern COMMAND --help' for a command's "
          "options, or 'isokern demo' to see each at work.",
          "isokern")) {
  program_->set_version_flag("--version", "isokern " ISOKERN_VERSION);
  program_->require_subcommand(0, 1);
}

CommandLine::~CommandLine() = default;

bool CommandLine::parse(int argc, char** argv) {
  try {
    program_->parse(argc, argv);
  } catch (const CLI::Success& request) {
    program_->exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    throw InvalidArgument(std::string(error.what()) + "; see --help");
  }
  require(!program_->get_subcommands().empty(), "name a command\n", program_->help());
  return true;
}

}  // namespace isokern::cli
