#pragma once

#include <benchmark/benchmark.h>

#include <isokern/core/schedule.hpp>
#include <string>

#include "validation/data.hpp"

namespace isokern::bench {

/// Registers a program's benchmarks, named family/job/method/backend. Each program defines it;
/// Kokkos is running when it is called and while they run.
void register_benchmarks();

/// The library's method, in the name of a benchmark.
inline std::string method_name(Schedule schedule) {
  return schedule == Schedule::plain ? "plain" : "isokern";
}

/// Unless `correct`, reports the benchmark as an error and makes the program fail.
void check(benchmark::State& state, bool correct, const char* message = "wrong answer");

/// Marks a result for which generated data stood in for the public data of its job.
inline void mark_origin(benchmark::State& state, bool generated) {
  if (generated) state.counters["generated"] = 1;
}

/// Registers `body(state)` to be timed by the wall clock, so it must fence before an iteration
/// ends.
template <class Body>
benchmark::internal::Benchmark* add(const std::string& name, Body body) {
  return benchmark::RegisterBenchmark(name.c_str(), body)->UseRealTime();
}

}  // namespace isokern::bench
