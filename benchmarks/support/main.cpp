#include <isokern/core/detail/backends.hpp>

#include "support/harness.hpp"

namespace isokern::bench {
namespace {
bool all_correct = true;
}

void check(benchmark::State& state, bool correct, const char* message) {
  if (correct) return;
  all_correct = false;
  state.SkipWithError(message);
}

}  // namespace isokern::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  isokern::detail::initialize_quietly(0);
  benchmark::AddCustomContext("kokkos", isokern::detail::kokkos_version());
  isokern::bench::register_benchmarks();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::ClearRegisteredBenchmarks();
  Kokkos::finalize();
  return isokern::bench::all_correct ? 0 : 1;
}
