// The dense form. Times are for a reading or a query (`per_item`), through the public calls, with
// the host's planning included. The argument is the number of readings that each sensor holds.

#include <algorithm>
#include <isokern/gp/bank.hpp>
#include <numeric>
#include <random>
#include <vector>

#include "gp/series.hpp"
#ifdef KOKKOS_ENABLE_CUDA
#include "gp/cublas_append.hpp"
#endif

namespace isokern::bench {
namespace {

enum class Job { append_reserved, append_scattered, append_growing, slide, predict, fit };

/// Every sensor's readings from time `begin` to `end`, with the sensors in order or `shuffled`.
template <class Exec>
struct Readings {
  std::vector<std::int64_t> sensors;
  Array<double, Exec> times;
  Array<double, Exec> values;

  Readings(const Exec& exec, const Series& series, int begin, int end, bool shuffled = false) {
    std::vector<std::int64_t> order(series.sensors);
    std::iota(order.begin(), order.end(), 0);
    if (shuffled) std::shuffle(order.begin(), order.end(), std::mt19937(begin));
    std::vector<double> host_times;
    std::vector<double> host_values;
    for (const std::int64_t sensor : order) {
      for (int time = begin; time < end; ++time) {
        sensors.push_back(sensor);
        host_times.push_back(time);
        host_values.push_back(Series::value(sensor, time));
      }
    }
    times = to_device(exec, host_times);
    values = to_device(exec, host_values);
  }
};

bool follow_the_last_reading(const std::vector<gp::Prediction>& predictions, const Series& series,
                             int time) {
  for (std::int64_t sensor = 0; sensor < series.sensors; ++sensor) {
    const double mean = series.correlation(1) * Series::value(sensor, time - 1);
    if (!(std::abs(predictions[sensor].mean - mean) < 1e-10 &&
          std::abs(predictions[sensor].variance - (1 - series.correlation(2))) < 1e-10)) {
      return false;
    }
  }
  return true;
}

template <class Exec>
void run(benchmark::State& state, const Series& series, Job job, Schedule schedule) {
  const Exec exec;
  Workspace<Exec> workspace(schedule);
  const bool appends = job <= Job::append_growing;
  const int start = appends ? series.start() : series.rows;
  const int steps = appends || job == Job::slide ? series.steps() : 0;
  const gp::Options options{.window = job == Job::slide ? start : 0,
                            .reserve = job == Job::append_growing ? 0 : start + steps,
                            .method = gp::Method::dense};
  const std::vector<gp::Model> models(series.sensors, series.model());
  const Readings<Exec> history(exec, series, 0, start);
  std::vector<Readings<Exec>> ticks;
  ticks.reserve(steps + 1);
  for (int step = 0; step <= steps; ++step) {
    ticks.emplace_back(exec, series, start + step, start + step + 1,
                       job == Job::append_scattered && step < steps);
  }
  const auto predictions = allocate<gp::Prediction>(exec, "predictions", series.sensors);

  const auto rehearse = [&](bool timed) {
    gp::Bank<Exec> bank(exec, models, options);
    const auto append = [&](const Readings<Exec>& readings) {
      bank.append(exec, readings.sensors, readings.times, readings.values, workspace);
    };
    const auto phase = [&](bool measured, int calls, const auto& work) {
      if (!timed || !measured) return work();
      Series::time(state, exec, series.sensors * calls, work);
    };
    phase(job == Job::fit, start, [&] { append(history); });
    phase(steps > 0, steps, [&] {
      for (int step = 0; step < steps; ++step) append(ticks[step]);
    });
    phase(job == Job::predict, 1, [&] {
      bank.predict(exec, ticks.back().sensors, ticks.back().times, predictions, workspace);
    });
    return follow_the_last_reading(to_host(exec, predictions), series, start + steps);
  };
  bool correct = rehearse(false);
  for ([[maybe_unused]] auto iteration : state) correct &= rehearse(true);
  check(state, correct);
}

template <class Body>
void add_sizes(const std::string& name, std::int64_t bytes, Body body,
               const std::vector<int>& sizes = {8, 16, 32, 64, 128, 256, 512, 1024}) {
  auto* added = benchmark::RegisterBenchmark(
      name.c_str(), [=](benchmark::State& state) { body(state, Series(state.range(0), bytes)); });
  for (const int rows : sizes) added->Arg(rows);
  added->UseManualTime()->Iterations(3)->Unit(benchmark::kMicrosecond);
}

template <class Exec>
void add_backend() {
  const std::int64_t bytes = (detail::is_gpu<Exec> ? 256 : 32) << 20;
  for (const auto& [name, job] :
       {std::pair("append/reserved", Job::append_reserved),
        std::pair("append/scattered", Job::append_scattered),
        std::pair("append/growing", Job::append_growing), std::pair("slide/isokern", Job::slide),
        std::pair("predict/isokern", Job::predict), std::pair("fit/isokern", Job::fit)}) {
    add_sizes(std::string("gp/") + name + "/" + Exec::name(), bytes,
              [job = job](benchmark::State& state, const Series& series) {
                run<Exec>(state, series, job, Schedule::tuned);
              });
  }
  for (const auto& [name, job] :
       {std::pair("append", Job::append_reserved), std::pair("slide", Job::slide),
        std::pair("predict", Job::predict), std::pair("fit", Job::fit)}) {
    const auto body = [job = job](benchmark::State& state, const Series& series) {
      run<Exec>(state, series, job, Schedule::plain);
    };
    add_sizes(std::string("gp/") + name + "/plain/" + Exec::name(), bytes, body, {16, 256});
  }
}

}  // namespace

void register_benchmarks() {
#define ISOKERN_ADD(Exec) add_backend<Exec>();
  ISOKERN_FOR_EACH_BACKEND(ISOKERN_ADD)
#ifdef KOKKOS_ENABLE_CUDA
  for (const bool upper : {false, true}) {
    add_sizes(upper ? "gp/append/cublas_upper/Cuda" : "gp/append/cublas_lower/Cuda", 256 << 20,
              [upper](benchmark::State& state, const Series& series) {
                cublas_append(state, series, upper);
              });
  }
#endif
}

}  // namespace isokern::bench
