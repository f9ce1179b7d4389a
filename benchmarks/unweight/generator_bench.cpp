#include "unweight/generator_bench.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <filesystem>
#include <isokern/runtime/backend.hpp>
#include <map>

#include "support/harness.hpp"

namespace isokern::bench {
namespace {

namespace fs = std::filesystem;

struct Job {
  const char* name;
  int vector;
  bool writes_file;
};

/// Reports the time that the generator spends on all but its physics, which it measures itself.
void run_generator(benchmark::State& state, const fs::path& program, const Job& job,
                   const std::string& method) {
  const fs::path file =
      fs::temp_directory_path() / fmt::format("isokern-generator-{}.lhe", getpid());
  std::string command = fmt::format("'{}' 4000000 {} {}", program.string(), job.vector, method);
  if (job.writes_file) command += fmt::format(" '{}'", file.string());
  std::map<std::string, double> printed;
  for ([[maybe_unused]] auto _ : state) {
    // NOLINTNEXTLINE(bugprone-command-processor)
    std::FILE* pipe = popen(command.c_str(), "r");
    if (pipe == nullptr) return check(state, false, "cannot start the generator");
    char name[32];
    char value[32];
    while (std::fscanf(pipe, "%31s %31s", name, value) == 2) printed[name] = std::stod(value);
    if (pclose(pipe) != 0) return check(state, false, "the generator failed");
    state.SetIterationTime(printed["unweighting_seconds"] + printed["writing_seconds"]);
  }
  check(state, !job.writes_file || fs::remove(file), "the generator wrote no file");
  constexpr double by_quadrature = 199.75;
  check(state, std::abs(printed["cross_section_pb"] - by_quadrature) < 4 * printed["error_pb"]);
  state.counters["kept"] = printed["kept"];
  state.counters["stored"] = printed["stored"];
}

}  // namespace

void add_generator_benchmarks() {
  const fs::path program = fs::canonical("/proc/self/exe").replace_filename("drell_yan");
  if (!fs::exists(program)) return;
  // `beside` is the backend whose part of the results a run belongs to.
  const auto add_run = [&](const Job& job, const char* name, const std::string& method,
                           const char* beside) {
    const auto run = [=](benchmark::State& state) { run_generator(state, program, job, method); };
    benchmark::RegisterBenchmark(fmt::format("unweight/{}/{}/{}", job.name, name, beside).c_str(),
                                 run)
        ->UseManualTime()
        ->Iterations(1)
        ->Unit(benchmark::kMillisecond);
  };
  constexpr Job selection{"generator", 16384, false};
  constexpr Job short_vectors{"generator_of_32", 32, false};
  constexpr Job to_file{"generator_to_file", 16384, true};
  for (const runtime::Backend backend : runtime::backends()) {
    constexpr const char* kokkos_names[] = {"Serial", "OpenMP", "Threads", "Cuda"};
    const char* space = kokkos_names[static_cast<int>(backend.space)];
    const std::string name = runtime::name(backend);
    add_run(selection, "isokern", name, space);
    add_run(selection, "device_elements", "device-" + name, space);
    add_run(selection, "plain_fortran", "plain", space);
    add_run(to_file, "isokern", name, space);
    add_run(to_file, "device_elements", "device-" + name, space);
    add_run(to_file, "plain_fortran", "plain", space);
    add_run(to_file, "text_scratch", "plain-text", space);
  }
  add_run(short_vectors, "isokern", "serial", "Serial");
  add_run(short_vectors, "plain_fortran", "plain", "Serial");
}

}  // namespace isokern::bench
