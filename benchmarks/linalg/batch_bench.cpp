// Benchmarks named linalg/JOB_PRECISION_SIZE/METHOD/BACKEND. The counter ns_per_matrix is the
// median over the iterations.

#include <ctime>
#include <isokern/core/detail/gpu.hpp>

#include "linalg/own_routes.hpp"
#include "linalg/repeated.hpp"
#include "linalg/sample.hpp"
#include "support/harness.hpp"

namespace isokern::bench {
namespace linalg {
namespace {

using isokern::detail::is_gpu;

/// In seconds. One thread is timed by its CPU time, which other programs disturb less.
template <class Exec>
double now() {
  const bool one_thread = std::string_view(Exec::name()) == "Serial";
  return seconds_on(one_thread ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC);
}

template <class Exec>
void time(benchmark::State& state, const Steps& steps, std::size_t matrices) {
  const auto once = [&] {
    steps.before();
    isokern::detail::fence("bench", Exec());
    const double start = now<Exec>();
    steps.timed();
    isokern::detail::fence("bench", Exec());
    return now<Exec>() - start;
  };
  once();
  std::vector<double> seconds;
  for ([[maybe_unused]] auto iteration : state)
    state.SetIterationTime(seconds.emplace_back(once()));
  steps.after();
  std::ranges::sort(seconds);
  state.counters["ns_per_matrix"] = 1e9 * seconds[seconds.size() / 2] / matrices;
}

/// Copies of a sample in a backend's memory.
template <class Real, class Exec>
struct Workload {
  Sample<Real> sample;
  Array<Real, Exec> b, a, c, d, out;
  Operands<Real> operands;

  Workload(Sample<Real> one, std::size_t copies)
      : sample(std::move(one)),
        b(repeated<Exec>(sample.b, copies)),
        a(repeated<Exec>(sample.a, copies)),
        c(repeated<Exec>(sample.c, copies)),
        d(repeated<Exec>(sample.d, copies)),
        out(repeated<Exec>(std::vector<Real>(sample.outputs(), NAN), copies)),
        operands{{}, b.data(), a.data(), c.data(), d.data(), out.data()} {
    for (std::size_t copy = 0; copy < copies; ++copy) {
      operands.sizes.insert(operands.sizes.end(), sample.sizes.begin(), sample.sizes.end());
    }
  }

  /// Checks the first copy and the last.
  [[nodiscard]] bool is_answered() const {
    const auto from = [&](std::size_t start) {
      const Array<Real, Exec> part(out.data() + start, sample.outputs());
      return sample.is_answered_by(to_host(Exec(), part));
    };
    return from(0) && from(out.size() - sample.outputs());
  }
};

template <class Real, class Exec>
void measure(benchmark::State& state, const Route<Real>& route, int size) {
  constexpr std::size_t batch_bytes = std::size_t{is_gpu<Exec> ? 256 : 16} << 20;
  Sample<Real> sample(route.job, size, 0, max_size, route.pivots);
  const std::size_t copies = batch_bytes / sizeof(Real) / sample.b.size();
  const Workload<Real, Exec> batch(std::move(sample), copies);
  time<Exec>(state, route.plan(batch.operands), batch.operands.sizes.size());
  check(state, batch.is_answered());
}

#ifdef KOKKOS_ENABLE_CUDA
/// The means of a mixed batch, split by size queue, with each queue on an instance of its own or
/// all on one. Each queue repeats the sample's matrices of its sizes.
void measure_instances(benchmark::State& state, bool separate) {
  using Kokkos::Cuda;
  const std::vector<int> bounds = {256, 192, 128, 96, 64, 32, 16, 8, 0};
  std::vector<Cuda> instances;
  while (instances.size() + 1 < bounds.size()) {
    instances.push_back(isokern::detail::Gpu<Cuda>::another_instance(Cuda()));
  }
  std::vector<Workload<double, Cuda>> queues;
  std::vector<Calls<double, Cuda>> calls;
  std::size_t matrices = 0;
  for (std::size_t q = 0; q < instances.size(); ++q) {
    queues.emplace_back(Sample<double>(Job::mean, mixed, bounds[q + 1], bounds[q]), state.range(0));
    calls.emplace_back(separate ? instances[q] : Cuda(), queues.back().operands);
    matrices += queues.back().operands.sizes.size();
  }
  const auto run = [&] {
    for (auto& queue : calls) queue.mean(Triangle::lower);
    for (std::size_t q = 0; separate && q < calls.size(); ++q) calls[q].wait();
  };
  time<Cuda>(state, {run}, matrices);
  for (const auto& queue : queues) check(state, queue.is_answered());
}
#endif

template <class Real, class Exec>
void add_routes(const std::vector<Route<Real>>& routes) {
  const std::vector<int> sizes =
      is_gpu<Exec> ? std::vector{8, 16, 17, 32, 33, 64, 65, 128, 129, 256, 512, 1024, mixed}
                   : std::vector{2, 3, 4, 5, 6, 8, 16, 17, 32, 33, 64, 128, 256};
  for (const Route<Real>& route : routes) {
    for (const int size : sizes) {
      const bool in_range = size >= route.least && size <= route.largest;
      if (size == mixed ? !route.takes_mixed_sizes : !in_range) continue;
      const std::string name =
          std::string("linalg/") + (route.job == Job::mean ? "mean_f" : "inverse_f") +
          std::to_string(8 * sizeof(Real)) + "_" +
          (size == mixed ? "mixed" : std::to_string(size)) + "/" + route.name + "/" + Exec::name();
      benchmark::RegisterBenchmark(name.c_str(), measure<Real, Exec>, route, size)
          ->UseManualTime()
          ->Iterations(5);
    }
  }
}

template <class Real>
void add_precision() {
#define ISOKERN_ADD(Exec) add_routes<Real, Exec>(own_routes<Real, Exec>());
  ISOKERN_FOR_EACH_BACKEND(ISOKERN_ADD)
  ISOKERN_IF_SERIAL(add_routes<Real, Kokkos::Serial>(cpu_routes<Real>()));
  ISOKERN_IF_CUDA(add_routes<Real, Kokkos::Cuda>(cuda_routes<Real>()));
#define ISOKERN_ADD_LIBRARY(Exec) add_routes<Real, Exec>(kokkos_kernels_routes<Real, Exec>());
  ISOKERN_IF_SERIAL(ISOKERN_ADD_LIBRARY(Kokkos::Serial))
  ISOKERN_FOR_EACH_GPU(ISOKERN_ADD_LIBRARY)
}

}  // namespace
}  // namespace linalg

void register_benchmarks() {
  linalg::add_precision<double>();
  linalg::add_precision<float>();
#ifdef KOKKOS_ENABLE_CUDA
  for (const bool separate : {false, true}) {
    benchmark::RegisterBenchmark(
        separate ? "linalg/queues/separate_instances/Cuda" : "linalg/queues/one_instance/Cuda",
        linalg::measure_instances, separate)
        ->ArgName("copies")
        ->Arg(1)
        ->Arg(14)
        ->Arg(140)
        ->UseManualTime()
        ->Iterations(15);
  }
#endif
}

}  // namespace isokern::bench
