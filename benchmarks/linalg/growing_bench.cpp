// Benchmarks named linalg/JOB_PRECISION_SIZE/METHOD/BACKEND. The job `grow` gives each matrix one
// more row and finds its forms; `load` gives it all rows at once. The method `refactor` is
// gaussian_forms on the whole matrices, whose bits the other must have. The counter ns_per_matrix
// is the median over the iterations, the last of which reaches SIZE.

#include <algorithm>
#include <chrono>
#include <isokern/linalg/gaussian_forms.hpp>
#include <isokern/linalg/growing.hpp>
#include <numeric>

#include "linalg/repeated.hpp"
#include "linalg/sample.hpp"
#include "support/harness.hpp"

namespace isokern::bench {
namespace linalg {
namespace {

using isokern::detail::is_gpu;
using isokern::linalg::GaussianForms;
using isokern::linalg::GrowingMatrices;
using isokern::linalg::Status;

/// The timed iterations, after one that is not.
constexpr int iterations = 5;

/// Copies of a sample whose matrices each lack their last `missing` rows, packed.
template <class Real, class Exec>
struct Stage {
  std::vector<int> sizes;
  std::vector<std::int64_t> owners;  ///< Of each row.
  Array<Real, Exec> b, a, c, d, lower_triangles, last_rows, last_c;

  Stage(const Sample<Real>& sample, std::size_t copies, int missing) {
    std::vector<Real> of_b, of_a, of_c, of_d, of_lower, of_last_rows, of_last_c;
    std::size_t row = 0;
    const Real* matrix = sample.b.data();
    for (const int whole : sample.sizes) {
      const int n = whole - missing;
      for (int i = 0; i < n; ++i) {
        of_b.insert(of_b.end(), matrix + i * whole, matrix + i * whole + n);
        of_lower.insert(of_lower.end(), matrix + i * whole, matrix + i * whole + i + 1);
        of_a.push_back(sample.a[row + i]);
        of_c.push_back(sample.c[row + i]);
        of_d.push_back(sample.d[row + i]);
      }
      of_last_rows.insert(of_last_rows.end(), of_lower.end() - n, of_lower.end());
      of_last_c.push_back(of_c.back());
      row += whole;
      matrix += whole * whole;
    }
    for (std::size_t copy = 0; copy < copies; ++copy) {
      for (const int whole : sample.sizes) {
        owners.insert(owners.end(), whole - missing, std::ssize(sizes));
        sizes.push_back(whole - missing);
      }
    }
    b = repeated<Exec>(of_b, copies);
    a = repeated<Exec>(of_a, copies);
    c = repeated<Exec>(of_c, copies);
    d = repeated<Exec>(of_d, copies);
    lower_triangles = repeated<Exec>(of_lower, copies);
    last_rows = repeated<Exec>(of_last_rows, copies);
    last_c = repeated<Exec>(of_last_c, copies);
  }
};

template <class Real, class Exec>
GaussianForms<Real, Exec> room_for(std::size_t count) {
  return {allocate<Real>(Exec(), "mean", count), allocate<Real>(Exec(), "variance", count),
          allocate<Status>(Exec(), "status", count)};
}

template <class Exec, class Work>
double seconds_of(const Work& work) {
  isokern::detail::fence("bench", Exec());
  const auto start = std::chrono::steady_clock::now();
  work();
  isokern::detail::fence("bench", Exec());
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

enum class Timed { grow, load, refactor };

template <class Real, class Exec>
void measure(benchmark::State& state, Timed timed, int size) {
  constexpr std::size_t batch_bytes = std::size_t{is_gpu<Exec> ? 1024 : 16} << 20;
  const Exec exec;
  Workspace<Exec> workspace;
  const Sample<Real> sample(Job::mean, size);
  const auto copies = std::max<std::size_t>(batch_bytes / sizeof(Real) / sample.b.size(), 1);
  std::vector<std::int64_t> all(copies * sample.sizes.size());
  std::iota(all.begin(), all.end(), 0);
  GrowingMatrices<Real, Exec> growing(exec, std::ssize(all));
  const auto grown = room_for<Real, Exec>(all.size());
  const auto fused = room_for<Real, Exec>(all.size());

  // Both methods run at every step, so that each can be held to the other.
  const auto step = [&](int missing, bool loads) {
    const Stage<Real, Exec> stage(sample, copies, missing);
    const isokern::linalg::Sizes<Exec> sizes(exec, stage.sizes);
    if (loads) growing.clear(all);
    const double growth = seconds_of<Exec>([&] {
      if (loads) growing.append(exec, stage.owners, stage.lower_triangles, stage.c, workspace);
      if (!loads) growing.append(exec, all, stage.last_rows, stage.last_c, workspace);
      growing.gaussian_forms(exec, all, stage.a, stage.d, {}, grown.mean, grown.variance,
                             grown.status, workspace);
    });
    const double refactoring = seconds_of<Exec>([&] {
      isokern::linalg::gaussian_forms<Real>(
          exec, sizes,
          {stage.a, {stage.b, {.triangle = isokern::linalg::Triangle::lower}}, stage.c, stage.d},
          fused, workspace);
    });
    return timed == Timed::refactor ? refactoring : growth;
  };
  int missing = iterations;
  step(missing, true);
  std::vector<double> seconds;
  for ([[maybe_unused]] auto iteration : state)
    state.SetIterationTime(seconds.emplace_back(step(--missing, timed == Timed::load)));
  std::ranges::sort(seconds);
  state.counters["ns_per_matrix"] = 1e9 * seconds[seconds.size() / 2] / all.size();

  const std::vector<Real> means = to_host(exec, grown.mean);
  check(state, sample.is_answered_by(means) && means == to_host(exec, fused.mean) &&
                   to_host(exec, grown.variance) == to_host(exec, fused.variance));
}

template <class Real, class Exec>
void add_sizes() {
  const auto add_one = [](const std::string& job, const char* method, Timed timed, int size) {
    const std::string name = "linalg/" + job + "_f" + std::to_string(8 * sizeof(Real)) + "_" +
                             (size == mixed ? "mixed" : std::to_string(size)) + "/" + method + "/" +
                             Exec::name();
    benchmark::RegisterBenchmark(name.c_str(), measure<Real, Exec>, timed, size)
        ->UseManualTime()
        ->Iterations(iterations);
  };
  for (const int size : {32, 64, 128, 256, 512, mixed}) {
    add_one("grow", "isokern", Timed::grow, size);
    add_one("grow", "refactor", Timed::refactor, size);
    add_one("load", "isokern", Timed::load, size);
  }
}

}  // namespace
}  // namespace linalg

void register_benchmarks() {
#define ISOKERN_ADD(Exec)            \
  linalg::add_sizes<double, Exec>(); \
  linalg::add_sizes<float, Exec>();
  ISOKERN_FOR_EACH_BACKEND(ISOKERN_ADD)
}

}  // namespace isokern::bench
