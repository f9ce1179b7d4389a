#include <fmt/format.h>

#include "command.hpp"

namespace isokern::cli {
namespace {

class Info : public Command {
  void declare(Options& options) override {
    options.name("info", "Show the versions, the level of SIMD, the backends and the GPU");
  }

  Status run(Invocation& invocation) override {
    const auto fact = [&](std::string_view key, const std::string& value) {
      invocation.output().write(fmt::format("{:<9} {}\n", key, value));
      invocation.stored_summary()[std::string(key)] = value;
    };
    fact("isokern", ISOKERN_VERSION);
    fact("Kokkos", runtime::kokkos_version());
#ifdef ISOKERN_ARCH
    fact("compiler", __VERSION__ ", -march=" ISOKERN_ARCH);
#else
    fact("compiler", __VERSION__);
#endif
    fact("SIMD", std::string(runtime::simd_level()));
#ifdef ISOKERN_MPI
    fact("MPI", "built in");
#else
    fact("MPI", "not built");
#endif
    for (const runtime::Backend backend : runtime::backends()) {
      fact(runtime::name(backend), runtime::describe(backend));
    }
    return Status::done;
  }
};

}  // namespace

std::unique_ptr<Command> info() { return std::make_unique<Info>(); }

}  // namespace isokern::cli
