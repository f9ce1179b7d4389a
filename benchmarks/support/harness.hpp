#pragma once

#include <benchmark/benchmark.h>

#include <filesystem>
#include <string>

namespace isokern::bench {

/// Registers a program's benchmarks, named family/job/method/backend. Each program defines it;
/// Kokkos is running when it is called and while they run.
void register_benchmarks();

/// Unless `correct`, reports the benchmark as an error and makes the program fail.
void check(benchmark::State& state, bool correct, const char* message = "wrong answer");

/// A file of the public data: `relative` to $ISOKERN_DATA, or to ../shared/data beside the project.
std::filesystem::path data_path(const std::string& relative);

/// Registers `body(state)` to be timed by the wall clock, so it must fence before an iteration
/// ends.
template <class Body>
benchmark::internal::Benchmark* add(const std::string& name, Body body) {
  return benchmark::RegisterBenchmark(name.c_str(), body)->UseRealTime();
}

}  // namespace isokern::bench
