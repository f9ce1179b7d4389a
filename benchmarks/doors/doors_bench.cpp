// doors/JOB/LANGUAGE/BACKEND: the median time of one warm call from C++, C and Fortran, on arrays
// in the backend's memory. benchmarks/report/doors.py does the same jobs from Python.

#include <isokern/isokern.h>

#include <cmath>
#include <isokern/core/detail/launch.hpp>
#include <isokern/gp/bank.hpp>
#include <isokern/linalg/gaussian_forms.hpp>
#include <isokern/linalg/invert.hpp>
#include <isokern/pixel/clusters.hpp>
#include <isokern/runtime/detail/stopwatch.hpp>
#include <isokern/sky/pair_counts.hpp>
#include <isokern/unweight/unweighter.hpp>
#include <numeric>

#include "pixel/samples.hpp"
#include "support/harness.hpp"

extern "C" {
void fortran_invert(int on_gpu, int n, int count, double* matrices, void* statuses);
void fortran_forms(int on_gpu, int n, int count, const double* a, const double* b, double* mean,
                   double* variance, void* statuses);
}

namespace isokern::bench {
namespace {

using benchmark::State;

enum class Language { cpp, c, fortran };

template <class Exec>
constexpr const char* backend_name = detail::is_gpu<Exec> ? "cuda" : "serial";

/// Evenly spread from 0 to 1.
KOKKOS_FUNCTION double spread(std::int64_t i, double step = 0.6180339887498949) {
  const double x = static_cast<double>(i) * step;
  return x - static_cast<double>(static_cast<std::int64_t>(x));
}

struct FillSpread {
  double* values;
  double scale;
  double step;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const { values[i] = scale * spread(i, step); }
};

/// Symmetric, and positive definite.
struct FillMatrices {
  double* values;
  std::int64_t n;

  KOKKOS_FUNCTION void operator()(std::int64_t at) const {
    const std::int64_t i = at % n;
    const std::int64_t j = at / n % n;
    values[at] =
        spread(at / (n * n) + (i + 1) * (j + 1)) - 0.5 + static_cast<double>(i == j ? n : 0);
  }
};

template <class Exec>
Array<double, Exec> spread_numbers(std::int64_t size, double scale = 1,
                                   double step = 0.6180339887498949) {
  const auto values = allocate<double>(Exec(), "numbers", size);
  detail::for_each("fill", Exec(), size, FillSpread{values.data(), scale, step});
  return values;
}

/// Reports the median of calls that take about a tenth of a second together. `before` is not timed.
template <class Exec>
void time_calls(
    State& state, const std::function<void()>& call, const std::function<void()>& before = [] {}) {
  const auto once = [&] {
    before();
    detail::fence("bench", Exec());
    const runtime::Stopwatch stopwatch;
    call();
    detail::fence("bench", Exec());
    return stopwatch.seconds();
  };
  once();
  std::vector<double> seconds(std::clamp(static_cast<int>(0.1 / once()), 5, 500));
  std::ranges::generate(seconds, once);
  std::ranges::sort(seconds);
  for ([[maybe_unused]] auto iteration : state) state.SetIterationTime(seconds[seconds.size() / 2]);
}

void require_ok(isokern_status status) {
  if (status != ISOKERN_OK) throw std::runtime_error(isokern_message());
}

template <class Exec>
void matrices(State& state, Language language, bool inverts, int n, int count) {
  const Exec exec;
  Workspace<Exec> workspace;
  const linalg::Sizes<Exec> sizes(count, n);
  const auto b = allocate<double>(exec, "b", sizes.entries());
  detail::for_each("fill", exec, sizes.entries(), FillMatrices{b.data(), n});
  const auto a = spread_numbers<Exec>(sizes.rows());
  const auto out = allocate<double>(exec, "out", inverts ? sizes.entries() : count);
  const auto variance = allocate<double>(exec, "variance", count);
  const auto status = allocate<linalg::Status>(exec, "status", count);
  auto* const statuses = reinterpret_cast<isokern_matrix_status*>(status.data());
  const isokern_batch batch{count, n, ISOKERN_FLOAT64, ISOKERN_ROW_MAJOR, nullptr, ISOKERN_AUTO};

  // As Python's arrays are. The matrices are symmetric, and so serve Fortran too.
  const linalg::Storage rows{linalg::Layout::row_major};
  const auto from_cpp = [&] {
    inverts ? linalg::invert<double>(exec, sizes, {b, rows}, {}, {{out, rows}, status}, workspace)
            : linalg::gaussian_forms<double>(exec, sizes, {a, {b, rows}, {}, a},
                                             {out, variance, status}, workspace);
  };
  from_cpp();
  const double expected = detail::read(exec, out, out.size() - 1);
  detail::fill_zero(exec, out);
  if (language == Language::cpp) time_calls<Exec>(state, from_cpp);
  if (language == Language::c) {
    time_calls<Exec>(state, [&] {
      require_ok(inverts ? isokern_invert(backend_name<Exec>, &batch, ISOKERN_GENERAL, b.data(),
                                          out.data(), statuses, nullptr)
                         : isokern_gaussian_forms(backend_name<Exec>, &batch, a.data(), b.data(),
                                                  nullptr, a.data(), nullptr, out.data(),
                                                  variance.data(), statuses));
    });
  }
#ifdef ISOKERN_FORTRAN
  if (language == Language::fortran) {
    const int on_gpu = detail::is_gpu<Exec> ? 1 : 0;
    const auto call = [&] {
      inverts ? fortran_invert(on_gpu, n, count, out.data(), statuses)
              : fortran_forms(on_gpu, n, count, a.data(), b.data(), out.data(), variance.data(),
                              statuses);
    };
    time_calls<Exec>(state, call, [&] {
      if (inverts) detail::copy(exec, b, out);
    });
  }
#endif
  check(state, expected != 0 && detail::read(exec, out, out.size() - 1) == expected &&
                   detail::read(exec, status, count - 1).outcome == linalg::Outcome::ok);
}

template <class Exec>
void clusters(State& state, Language language, bool from_host) {
  const Exec exec;
  Workspace<Exec> workspace;
  const PixelSample sample = has_cms_event() ? cms_events(1) : simulated_events(1);
  mark_origin(state, !has_cms_event());
  const pixel::Digis<Exec> digis = pixel::upload(exec, sample.digis);
  const pixel::Detector<Exec> detector(std::ssize(sample.setup.modules));
  pixel::Clusters<Exec> found;
  const auto from_cpp = [&] {
    check(state, pixel::find_clusters(exec, digis, detector, {}, found, workspace).ok());
  };
  from_cpp();
  if (language == Language::cpp) return time_calls<Exec>(state, from_cpp);

  isokern_pixel_setup setup{};
  setup.keep_on_device = from_host ? 0 : 1;
  const auto columns_of = [](const auto& table) {
    return isokern_digis{table.event_offsets.data(), table.module.data(), table.row.data(),
                         table.col.data(), table.charge.data()};
  };
  const isokern_digis columns = from_host ? columns_of(sample.digis) : columns_of(digis);
  isokern_pixel_chain* chain = nullptr;
  isokern_pixel_results results{};
  require_ok(isokern_pixel_chain_create(backend_name<Exec>, &setup, &chain));
  time_calls<Exec>(
      state, [&] { require_ok(isokern_pixel_chain_run(chain, 1, &columns, nullptr, &results)); });
  require_ok(isokern_pixel_chain_destroy(chain));
  check(state, results.clusters == found.count());
}

/// One reading, with its forecast, for each of 1,000 sensors whose windows of 64 are full.
template <class Exec>
void append(State& state, Language language) {
  constexpr int size = 1000;
  constexpr int window = 64;
  const Exec exec;
  Workspace<Exec> workspace;
  std::vector<std::int64_t> sensors(size);
  std::iota(sensors.begin(), sensors.end(), 0);
  const auto numbers = spread_numbers<Exec>(size);
  const auto forecasts = allocate<gp::Prediction>(exec, "forecasts", size);
  gp::Bank<Exec> bank(exec, std::vector(size, gp::Model{gp::Kernel::rbf, 1, 1, 1, 0}),
                      {.window = window});
  isokern_bank* handle = nullptr;
  const std::vector models(size, isokern_model{ISOKERN_RBF, 1, 1, 1, 0});
  require_ok(isokern_bank_create(backend_name<Exec>, size, models.data(), 1, window, &handle));
  const auto call = [&] {
    language == Language::cpp ? bank.append(exec, sensors, numbers, numbers, forecasts, workspace)
                              : require_ok(isokern_bank_append(
                                    handle, size, sensors.data(), numbers.data(), numbers.data(),
                                    reinterpret_cast<isokern_prediction*>(forecasts.data())));
  };
  for (int k = 0; k < window; ++k) call();
  time_calls<Exec>(state, call);
  require_ok(isokern_bank_destroy(handle));
  check(state, detail::read(exec, forecasts, 0).fit.readings == window);
}

/// Sorts 20,000 points in a square of 10 degrees, and counts their pairs in 10 bins to 1 degree.
template <class Exec>
void correlate(State& state, Language language) {
  constexpr int size = 20'000;
  const Exec exec;
  Workspace<Exec> workspace;
  const auto ra = spread_numbers<Exec>(size, 10, 0.7548776662466927);
  const auto dec = spread_numbers<Exec>(size, 10, 0.5698402909980532);
  const std::vector edges{0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0};
  sky::Catalogue<Exec> catalogue;
  std::int64_t expected = 0;
  const auto from_cpp = [&] {
    catalogue.assign(exec, {ra, dec}, workspace);
    expected = sky::total_pairs(exec, catalogue, sky::Bins(edges), {}, workspace).count(9);
  };
  from_cpp();
  if (language == Language::cpp) return time_calls<Exec>(state, from_cpp);
  const isokern_points points{size, ra.data(), dec.data(), nullptr, nullptr};
  std::int64_t counts[10] = {};
  isokern_correlation results{};
  results.dd = counts;
  time_calls<Exec>(state, [&] {
    require_ok(isokern_correlate(backend_name<Exec>, &points, nullptr, 10, edges.data(), nullptr,
                                 &results));
  });
  check(state, expected > 0 && counts[9] == expected);
}

/// A new stream takes even weights in one batch, and keeps one in a hundred.
template <class Exec>
void unweighting(State& state) {
  constexpr int size = detail::is_gpu<Exec> ? 1 << 26 : 1 << 22;
  const auto weights = spread_numbers<Exec>(size);
  const unweight::Options options{unweight::FixedThreshold{50}, 1};
  unweight::Unweighter<Exec> stream(Exec(), options);
  const unweight::Factor factor = unweight::factor(weights);
  std::size_t kept = 0;
  time_calls<Exec>(state, [&] {
    stream.reset(options);
    stream.push_on_device({{&factor, 1}});
    kept = stream.finish_on_device().index.size();
  });
  check(state, std::abs(static_cast<double>(kept) / size - 0.01) < 0.001);
}

template <class Exec>
void add_backend() {
  const auto add_job = [](const std::string& job, Language language, const auto& body) {
    constexpr const char* names[] = {"cpp", "c", "fortran"};
    const std::string name =
        "doors/" + job + "/" + names[static_cast<int>(language)] + "/" + Exec::name();
    benchmark::RegisterBenchmark(name.c_str(), body)->UseManualTime()->Iterations(1);
  };
  std::vector<std::pair<int, int>> shapes{{8, 100}, {32, 2000}, {128, 100}};
  if (detail::is_gpu<Exec>) {
    shapes.insert(shapes.end(),
                  {{8, 500'000}, {32, 32'768}, {256, 512}, {1024, 32}, {1024, 1}, {4096, 1}});
  }
  std::vector languages{Language::cpp, Language::c};
  for (const Language language : languages) {
    add_job("append", language, [=](State& state) { append<Exec>(state, language); });
    add_job("correlate", language, [=](State& state) { correlate<Exec>(state, language); });
    add_job("clusters:cms", language,
            [=](State& state) { clusters<Exec>(state, language, false); });
  }
  if (detail::is_gpu<Exec>) {
    add_job("clusters:cms-from-host", Language::c,
            [](State& state) { clusters<Exec>(state, Language::c, true); });
  }
  add_job("unweight", Language::cpp, unweighting<Exec>);
#ifdef ISOKERN_FORTRAN
  languages.push_back(Language::fortran);
#endif
  for (const bool inverts : {true, false}) {
    for (const auto& [n, count] : shapes) {
      const std::string job = (inverts ? "invert:" : "gaussian_forms:") + std::to_string(n) + "x" +
                              std::to_string(count);
      for (const Language language : languages) {
        add_job(job, language, [=, n = n, count = count](State& state) {
          matrices<Exec>(state, language, inverts, n, count);
        });
      }
    }
  }
}

}  // namespace

void register_benchmarks() {
  require_ok(isokern_initialize(0));
  ISOKERN_IF_SERIAL(add_backend<Kokkos::Serial>();)
  ISOKERN_IF_CUDA(add_backend<Kokkos::Cuda>();)
}

}  // namespace isokern::bench
