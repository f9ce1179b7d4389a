#include <algorithm>
#include <cmath>
#include <isokern/core/error.hpp>
#include <isokern/distributed/shares.hpp>
#include <isokern/runtime/bank.hpp>
#include <isokern/runtime/gp.hpp>

namespace isokern::runtime {
namespace {

using detail::require;

/// What one group of sensors is asked, with the sensors numbered from 0.
struct SensorChunk {
  std::vector<gp::Model> models;
  std::vector<std::int64_t> sensors;
  std::vector<double> times;
  std::vector<double> values;
  std::vector<std::int64_t> query_sensors;
  std::vector<double> query_times;
};

/// Writes a prediction for each reading if `one_step`, and else for each query.
void answer(Backend backend, const SensorChunk& group, bool one_step, std::int64_t window,
            std::span<gp::Prediction> results) {
  const auto bank = sensor_bank(backend, group.models, {.window = window});
  bank->append(group.sensors, group.times, group.values,
               results.first(one_step ? results.size() : 0), {});
  if (!one_step) bank->predict(group.query_sensors, group.query_times, results);
}

distributed::ItemRange own_sensors(const SensorSeries& series, std::span<const double> at,
                                   bool one_step, const GpOptions& options) {
  std::vector<std::int64_t> readings;
  for (std::size_t s = 0; s + 1 < series.starts.size(); ++s) {
    const std::int64_t all = series.starts[s + 1] - series.starts[s];
    readings.push_back(one_step || options.window == 0 ? all : std::min(all, options.window));
  }
  return distributed::share_sensors(*options.ranks, readings, options.window, std::ssize(at));
}

void check(const SensorSeries& series, const GpOptions& options) {
  gp::validate(options.model);
  require(options.window >= 0, "window is ", options.window, ", expected 0 (none) or more");
  detail::require_size("values", series.values.size(), series.times.size());
  require(!series.starts.empty() && series.starts.front() == 0 &&
              series.starts.back() == std::ssize(series.times) &&
              std::ranges::is_sorted(series.starts),
          "starts must rise from 0 to the number of readings, ", series.times.size());
  for (std::size_t s = 0; s + 1 < series.starts.size(); ++s) {
    const auto times =
        series.times.subspan(series.starts[s], series.starts[s + 1] - series.starts[s]);
    require(std::ranges::is_sorted(times), "the times of sensor ", s, " are not in order");
    require(std::ssize(times) <= gp::max_readings ||
                (options.window > 0 && options.window <= gp::max_readings),
            "sensor ", s, " has ", times.size(), " readings; use a window of at most ",
            gp::max_readings);
  }
}

std::vector<gp::Prediction> run(Backend backend, const SensorSeries& series,
                                std::span<const double> at, bool one_step,
                                const GpOptions& options) {
  check(series, options);
  const auto [first, last] = own_sensors(series, at, one_step, options);
  // A larger window is longer than every series.
  const std::int64_t window = options.window <= gp::max_readings ? options.window : 0;
  const std::int64_t default_bytes = std::int64_t{backend.is_gpu() ? 4 : 1} << 30;
  const std::int64_t budget = options.memory_bytes > 0 ? options.memory_bytes : default_bytes;
  constexpr std::int64_t item_bytes = 64;
  constexpr std::int64_t sensor_overhead = 256;

  std::vector<gp::Prediction> results(one_step ? series.starts[last] - series.starts[first]
                                               : (last - first) * std::ssize(at));
  std::span<gp::Prediction> unanswered(results);
  for (std::int64_t s = first; s < last;) {
    SensorChunk group;
    for (std::int64_t bytes = 0; s < last; ++s) {
      const std::int64_t end = series.starts[s + 1];
      const std::int64_t held = std::min(end - series.starts[s], window > 0 ? window : end);
      // Only one-step predictions need the readings that a window would drop.
      const std::int64_t begin = one_step ? series.starts[s] : end - held;
      bytes += 2 * gp::sensor_bytes(held + 1) + item_bytes * (end - begin + std::ssize(at)) +
               sensor_overhead;
      if (bytes > budget && !group.models.empty()) break;
      group.sensors.insert(group.sensors.end(), end - begin, std::ssize(group.models));
      group.times.insert(group.times.end(), series.times.begin() + begin,
                         series.times.begin() + end);
      group.values.insert(group.values.end(), series.values.begin() + begin,
                          series.values.begin() + end);
      group.query_sensors.insert(group.query_sensors.end(), at.size(), std::ssize(group.models));
      group.query_times.insert(group.query_times.end(), at.begin(), at.end());
      group.models.push_back(options.model);
    }
    const std::size_t answers = one_step ? group.sensors.size() : group.query_sensors.size();
    answer(backend, group, one_step, window, unanswered.first(answers));
    unanswered = unanswered.subspan(answers);
    if (options.progress) options.progress(double(s - first) / double(last - first));
  }
  if (options.ranks->size() > 1) results = options.ranks->join(results);
  return results;
}

}  // namespace

std::vector<gp::Prediction> predict_at(Backend backend, const SensorSeries& series,
                                       std::span<const double> at, const GpOptions& options) {
  return run(backend, series, at, false, options);
}

std::vector<gp::Prediction> predict_one_step(Backend backend, const SensorSeries& series,
                                             const GpOptions& options) {
  auto predictions = run(backend, series, {}, true, options);
  // Readings at one time must not see each other, so they share the first one's prediction.
  for (std::size_t s = 0; s + 1 < series.starts.size(); ++s) {
    for (std::int64_t k = series.starts[s] + 1; k < series.starts[s + 1]; ++k) {
      if (series.times[k] == series.times[k - 1]) predictions[k] = predictions[k - 1];
    }
  }
  return predictions;
}

double z_score(const gp::Model& model, const gp::Prediction& prediction, double value) {
  return (value - prediction.mean) / std::sqrt(prediction.variance + model.noise);
}

}  // namespace isokern::runtime
