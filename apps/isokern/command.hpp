#pragma once

#include <memory>
#include <vector>

#include "invocation.hpp"
#include "options.hpp"

namespace isokern::cli {

/// Exit statuses. Commands return `done` or `items_failed`, and then their outputs are kept;
/// InvalidArgument ends the program with `bad_input`, and any other exception with `failed`.
enum class Status { done = 0, failed = 1, bad_input = 2, items_failed = 3 };

/// A subcommand. Its arguments are members, which `declare` ties to the command line.
class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Options& options) = 0;
  virtual Status run(Invocation& invocation) = 0;
  /// The extensions of what it writes after -o.
  [[nodiscard]] virtual Options::Formats formats() const { return {"csv"}; }
};

// Each is defined in the file of its name.
std::unique_ptr<Command> correlate();
std::unique_ptr<Command> pixel();
std::unique_ptr<Command> invert();
std::unique_ptr<Command> gp_mean();
std::unique_ptr<Command> gp_predict();
std::unique_ptr<Command> unweight();
std::unique_ptr<Command> demo();
std::unique_ptr<Command> validate();
std::unique_ptr<Command> info();

inline std::vector<std::unique_ptr<Command>> commands() {
  std::vector<std::unique_ptr<Command>> all;
  for (const auto make : {
           correlate,
           pixel,
           invert,
           gp_mean,
           gp_predict,
           unweight,
           demo,
           validate,
           info,
       }) {
    all.push_back(make());
  }
  return all;
}

}  // namespace isokern::cli
