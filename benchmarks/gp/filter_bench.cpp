// The filter and the likelihood, through the public calls, with the data on the device.

#include <algorithm>
#include <isokern/gp/bank.hpp>
#include <isokern/gp/fit.hpp>
#include <numbers>
#include <vector>

#include "gp/series.hpp"

namespace isokern::bench {
namespace {

/// Hourly readings, with times in days, so that neighbouring gaps differ in their last bits.
template <class Exec>
struct Hourly {
  std::vector<double> host_times;
  std::vector<double> host_values;
  Array<double, Exec> times;  ///< Of one sensor.
  Array<double, Exec> values;

  Hourly(const Exec& exec, std::int64_t sensors, int count, int first = 0) {
    for (int k = first; k < first + count; ++k) host_times.push_back(19000 + k / 24.0);
    host_values.reserve(sensors * count);
    for (std::int64_t s = 0; s < sensors; ++s) {
      for (int k = first; k < first + count; ++k) host_values.push_back(Series::value(s % 1024, k));
    }
    times = to_device(exec, host_times);
    values = to_device(exec, host_values);
  }
};

/// The dense form's prediction at reading `k` of the last sensor, from the `count` before it.
template <class Exec>
gp::Prediction dense_forecast(const gp::Models& models, const Hourly<Exec>& readings, int k,
                              int count) {
  const Exec exec;
  Workspace<Exec> workspace;
  gp::Bank<Exec> bank(exec, models.of(std::vector<std::int64_t>{0}), {.method = gp::Method::dense});
  const auto last = std::span(readings.host_values).last(readings.host_times.size());
  const auto forecasts = allocate<gp::Prediction>(exec, "forecasts", count + 1);
  bank.append(exec, gp::EverySensor{count + 1},
              to_device(exec, std::span(readings.host_times).subspan(k - count, count + 1)),
              to_device(exec, last.subspan(k - count, count + 1)), forecasts, workspace);
  return to_host(exec, forecasts).back();
}

bool agree(const gp::Prediction& a, const gp::Prediction& b) {
  return std::abs(a.mean - b.mean) < 1e-10 && std::abs(a.variance - b.variance) < 1e-10;
}

gp::Models models_of(std::int64_t sensors, const char* kernel) {
  return {sensors, gp::Expression(kernel), 0.1, 0.5};
}

constexpr const char* one_matern = "matern32(variance=1, length=0.25)";
constexpr const char* two_materns =
    "matern32(variance=1, length=0.25) + matern52(variance=1, length=0.5)";

/// Every reading's forecast from those before it.
template <class Exec>
void one_step(benchmark::State& state, std::int64_t sensors, int count, const char* kernel) {
  const Exec exec;
  Workspace<Exec> workspace;
  const Hourly<Exec> readings(exec, sensors, count);
  const gp::Models models = models_of(sensors, kernel);
  const auto forecasts = allocate<gp::Prediction>(exec, "forecasts", sensors * count);
  gp::Bank<Exec> bank(exec, models, {.reserve = count});
  const auto append = [&] {
    bank.append(exec, gp::EverySensor{count}, readings.times, readings.values, forecasts,
                workspace);
  };
  append();
  for ([[maybe_unused]] auto iteration : state) {
    bank.clear(exec, gp::EverySensor{}, workspace);
    Series::time(state, exec, sensors * count, append);
  }
  check(state, agree(detail::read(exec, forecasts, forecasts.size() - 1),
                     dense_forecast(models, readings, count - 1, 500)));
}

/// Steps of a full window.
template <class Exec>
void slide(benchmark::State& state, const char* kernel, gp::Method method) {
  const Exec exec;
  Workspace<Exec> workspace;
  const auto window = static_cast<int>(state.range(0));
  const std::int64_t sensors = (detail::is_gpu<Exec> ? 1 << 22 : 1 << 12) / window;
  constexpr int steps = 8;
  const gp::Models models = models_of(sensors, kernel);
  const Hourly<Exec> history(exec, sensors, window);
  const Hourly<Exec> later(exec, sensors, steps, window);
  const auto forecasts = allocate<gp::Prediction>(exec, "forecasts", sensors * steps);
  gp::Bank<Exec> bank(exec, models, {.window = window, .reserve = window, .method = method});
  for ([[maybe_unused]] auto iteration : state) {
    bank.clear(exec, gp::EverySensor{}, workspace);
    bank.append(exec, gp::EverySensor{window}, history.times, history.values, workspace);
    Series::time(state, exec, sensors * steps, [&] {
      bank.append(exec, gp::EverySensor{steps}, later.times, later.values, forecasts, workspace);
    });
  }
  const Hourly<Exec> all(exec, (sensors - 1) % 1024 + 1, window + steps);
  check(state, agree(detail::read(exec, forecasts, forecasts.size() - 1),
                     dense_forecast(models, all, window + steps - 1, window)));
}

/// With its gradient. The check is against a bank, which shares neither form's code for it.
template <class Exec>
void likelihood(benchmark::State& state, std::int64_t sensors, int count, const char* kernel) {
  const Exec exec;
  Workspace<Exec> workspace;
  const Hourly<Exec> readings(exec, sensors, count);
  const gp::Models models = models_of(sensors, kernel);
  std::vector<std::int64_t> starts{0};
  std::vector<double> times;
  for (std::int64_t s = 0; s < sensors; ++s) {
    starts.push_back(starts.back() + count);
    times.insert(times.end(), readings.host_times.begin(), readings.host_times.end());
  }
  const auto inputs = to_device(exec, times);
  const auto parameters = to_device(exec, models.parameters);
  const auto gradient = allocate<double>(exec, "gradient", parameters.size());
  const auto scores = allocate<gp::Score>(exec, "scores", sensors);
  const auto evaluate = [&] {
    gp::log_likelihood<Exec>(exec, models.kernels[0], {starts, inputs, readings.values}, parameters,
                             scores, gradient, workspace);
  };
  evaluate();
  for ([[maybe_unused]] auto iteration : state) Series::time(state, exec, sensors, evaluate);
  const gp::Prediction last = dense_forecast(models, readings, count - 1, count - 1);
  const double spread = last.variance + models.noise(0);
  const double error = readings.host_values.back() - last.mean;
  const double expected = last.fit.log_likelihood -
                          (error * error / spread + std::log(2 * std::numbers::pi * spread)) / 2;
  check(state,
        std::abs(detail::read(exec, scores, sensors - 1).fit.log_likelihood - expected) < 1e-9);
}

template <class Exec>
void add_backend() {
  const auto add = [](const std::string& name, int iterations, auto body, auto... arguments) {
    return benchmark::RegisterBenchmark(("gp/" + name + "/" + Exec::name()).c_str(), body,
                                        arguments...)
        ->UseManualTime()
        ->Iterations(iterations)
        ->Unit(benchmark::kMicrosecond);
  };
  if (detail::is_gpu<Exec>) {
    add("many_series/isokern", 5, one_step<Exec>, 100'000, 1000, one_matern);
    add("many_series_of_sums/isokern", 3, one_step<Exec>, 100'000, 1000, two_materns);
    add("likelihood/isokern", 5, likelihood<Exec>, 10'000, 128, "rbf(variance=1, length=0.25)");
    add("filtered_likelihood/isokern", 5, likelihood<Exec>, 10'000, 128, one_matern);
  } else {
    add("year/isokern", 200, one_step<Exec>, 1, 8760, one_matern);
    add("year_of_sums/isokern", 50, one_step<Exec>, 1, 8760, two_materns);
  }
  for (const auto& [name, method] :
       {std::pair("/automatic", gp::Method::automatic), std::pair("/dense", gp::Method::dense)}) {
    add(std::string("window") + name, 3, slide<Exec>, one_matern, method)
        ->Args({32})
        ->Args({64})
        ->Args({256});
    add(std::string("window_of_sums") + name, 3, slide<Exec>, two_materns, method)
        ->Args({320})
        ->Args({1024});
  }
}

}  // namespace

void register_benchmarks() {
#define ISOKERN_ADD(Exec) add_backend<Exec>();
  ISOKERN_FOR_EACH_BACKEND(ISOKERN_ADD)
}

}  // namespace isokern::bench
