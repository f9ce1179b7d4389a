#include <fmt/format.h>

#include "command.hpp"
#include "io/table/csv.hpp"
#include "validation/cases/family.hpp"

namespace isokern::cli {
namespace {

const char* verdict(bool same) { return same ? "same" : "DIFFERENT"; }

class Validate : public Command {
  void declare(Options& options) override {
    options.name("validate",
                 "Run generated cases on every backend, and check that their bits agree with each "
                 "other, with those recorded in the source and with the untuned kernels, and that "
                 "their answers agree with independent code");
  }

  Status run(Invocation& invocation) override {
    const auto chosen = invocation.arguments().backend;
    const auto backends = chosen ? std::vector{*chosen} : runtime::backends();
    io::CsvWriter csv(invocation.output());
    csv.row("family", "case", "backend", "digest", "first_backend", "recorded", "reference",
            "plain");
    int runs = 0;
    int failures = 0;
    for (const cases::Family& family : cases::families()) {
      for (const cases::Validation& validation : family.validations()) {
        std::uint64_t first = 0;
        for (const runtime::Backend backend : backends) {
          const cases::Answer answer = validation.run(backend);
          const std::uint64_t digest = answer.digest.value();
          if (backend == backends.front()) first = digest;
          const bool as_recorded = digest == validation.recorded_digest;
          const bool plain_agrees = validation.run(backend.plain()).digest.value() == digest;
          csv.row(family.name, validation.name, runtime::name(backend),
                  fmt::format("{:#018x}", digest), verdict(digest == first), verdict(as_recorded),
                  verdict(answer.matches_reference), verdict(plain_agrees));
          ++runs;
          if (!as_recorded || !answer.matches_reference || !plain_agrees) ++failures;
        }
      }
    }
    if (!chosen) invocation.summary()["backend"] = "all";
    invocation.summary()["runs"] = runs;
    invocation.summary()["failures"] = failures;
    return failures == 0 ? Status::done : Status::items_failed;
  }
};

}  // namespace

std::unique_ptr<Command> validate() { return std::make_unique<Validate>(); }

}  // namespace isokern::cli
