#include <fmt/format.h>

#include "command.hpp"
#include "validation/cases/family.hpp"

namespace isokern::cli {
namespace {

class Demo : public Command {
  void declare(Options& options) override {
    options.name(
        "demo",
        "Run a small job of each kind on generated data, and check it against the known answer");
  }

  Status run(Invocation& invocation) override {
    io::Output& output = invocation.output();
    const runtime::Backend backend = invocation.backend();
    int failures = 0;
    for (const cases::Family& family : cases::families()) {
      const cases::Demonstration shown = family.demonstrate(backend);
      output.write(fmt::format("{}: {}\n", family.name, shown.job));
      for (const std::string& line : shown.lines) output.write(fmt::format("  {}\n", line));
      output.write(fmt::format("  {}: {}\n  {:.1f} ms on {} ({})\n\n",
                               shown.passed ? "ok" : "FAILED", shown.check, 1000 * shown.seconds,
                               runtime::name(backend), runtime::describe(backend)));
      if (!shown.passed) ++failures;
    }
    invocation.summary()["failures"] = failures;
    return failures == 0 ? Status::done : Status::items_failed;
  }
};

}  // namespace

std::unique_ptr<Command> demo() { return std::make_unique<Demo>(); }

}  // namespace isokern::cli
