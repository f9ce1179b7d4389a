#include <fmt/format.h>

#include "checks/family.hpp"
#include "cli/command.hpp"

namespace isokern::cli {
namespace {

class Demo : public Command {
  void declare(Options& options) override {
    options.name("demo", "Run each family on generated data whose answer is known");
  }

  Status run(Invocation& invocation) override {
    io::Output& output = invocation.output();
    const jobs::Backend backend = invocation.backend();
    int failures = 0;
    for (const checks::Family& family : checks::families()) {
      const checks::Demonstration shown = family.demonstrate(backend);
      output.write(fmt::format("{}: {}\n", family.name, shown.job));
      for (const std::string& line : shown.lines) output.write(fmt::format("  {}\n", line));
      output.write(fmt::format("  {}: {}\n  {:.1f} ms on {} ({})\n\n",
                               shown.passed ? "ok" : "FAILED", shown.check, 1000 * shown.seconds,
                               jobs::name(backend), jobs::describe(backend)));
      if (!shown.passed) ++failures;
    }
    invocation.summary()["failures"] = failures;
    return failures == 0 ? Status::done : Status::items_failed;
  }
};

}  // namespace

std::unique_ptr<Command> demo() { return std::make_unique<Demo>(); }

}  // namespace isokern::cli
