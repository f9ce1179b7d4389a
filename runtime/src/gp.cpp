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
  std::vector<double> inputs;
  std::vector<double> values;
  std::vector<double> noise;
  std::vector<std::int64_t> query_sensors;
  std::vector<double> query_inputs;
};

/// The inputs at which sensors predict.
struct Queries {
  std::span<const double> at;
  std::span<const std::int64_t> starts;
  int dimensions;

  /// How many the sensors before `s` answer.
  [[nodiscard]] std::int64_t before(std::int64_t s) const {
    return starts.empty() ? s * (std::ssize(at) / dimensions) : starts[s];
  }
  [[nodiscard]] std::span<const double> of(std::int64_t s) const {
    if (starts.empty()) return at;
    return at.subspan(starts[s] * dimensions, (starts[s + 1] - starts[s]) * dimensions);
  }
};

int dimensions_of(const SensorSeries& series) { return series.has_places ? 2 : 1; }

/// Writes a prediction for each reading if `one_step`, and else for each query.
void answer(Backend backend, const SensorChunk& group, bool one_step, const gp::Options& options,
            std::span<gp::Prediction> results) {
  const auto bank = sensor_bank(backend, group.models, options);
  bank->append(group.sensors, group.inputs, group.values, group.noise,
               results.first(one_step ? results.size() : 0), {});
  if (!one_step) bank->predict(group.query_sensors, group.query_inputs, results);
}

distributed::ItemRange own_sensors(const SensorSeries& series, const Queries& queries,
                                   bool one_step, const GpOptions& options) {
  std::vector<std::int64_t> readings;
  for (std::size_t s = 0; s + 1 < series.starts.size(); ++s) {
    const std::int64_t all = series.starts[s + 1] - series.starts[s];
    readings.push_back(one_step || options.window == 0 ? all : std::min(all, options.window));
  }
  const std::int64_t sensors = std::ssize(readings);
  return distributed::share_sensors(*options.ranks, readings, options.window,
                                    queries.before(sensors) / std::max<std::int64_t>(sensors, 1));
}

void check(const SensorSeries& series, const GpOptions& options) {
  gp::validate(options.model);
  require(options.window >= 0, "window is ", options.window, ", expected 0 (none) or more");
  detail::require_size("values", series.values.size(), series.times.size());
  if (!series.noise.empty())
    detail::require_size("noise", series.noise.size(), series.times.size());
  detail::require_size("places", series.places.size(),
                       series.has_places ? 2 * series.times.size() : 0);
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

std::vector<gp::Prediction> run(Backend backend, const SensorSeries& series, const Queries& queries,
                                bool one_step, const GpOptions& options) {
  const auto [first, last] = own_sensors(series, queries, one_step, options);
  // A larger window is longer than every series.
  const std::int64_t window = options.window <= gp::max_readings ? options.window : 0;
  const std::int64_t default_bytes = std::int64_t{backend.is_gpu() ? 4 : 1} << 30;
  const std::int64_t budget = options.memory_bytes > 0 ? options.memory_bytes : default_bytes;
  constexpr std::int64_t item_bytes = 64;
  constexpr std::int64_t sensor_overhead = 256;
  const gp::Options layout{
      .dimensions = queries.dimensions, .window = window, .own_noise = !series.noise.empty()};

  std::vector<gp::Prediction> results(one_step ? series.starts[last] - series.starts[first]
                                               : queries.before(last) - queries.before(first));
  std::span<gp::Prediction> unanswered(results);
  for (std::int64_t s = first; s < last;) {
    SensorChunk group;
    for (std::int64_t bytes = 0; s < last; ++s) {
      const std::int64_t end = series.starts[s + 1];
      const std::int64_t held = std::min(end - series.starts[s], window > 0 ? window : end);
      // Only one-step predictions need the readings that a window would drop.
      const std::int64_t begin = one_step ? series.starts[s] : end - held;
      const std::int64_t asked = queries.before(s + 1) - queries.before(s);
      bytes += 2 * gp::sensor_bytes(held + 1, layout.stored_dimensions()) +
               item_bytes * (end - begin + asked) + sensor_overhead;
      if (bytes > budget && !group.models.empty()) break;
      group.sensors.insert(group.sensors.end(), end - begin, std::ssize(group.models));
      const auto take = [&](std::vector<double>& to, std::span<const double> from, int each) {
        if (!from.empty())
          to.insert(to.end(), from.begin() + begin * each, from.begin() + end * each);
      };
      take(group.inputs, series.has_places ? series.places : series.times, layout.dimensions);
      take(group.values, series.values, 1);
      take(group.noise, series.noise, 1);
      group.query_sensors.insert(group.query_sensors.end(), asked, std::ssize(group.models));
      std::ranges::copy(queries.of(s), std::back_inserter(group.query_inputs));
      group.models.push_back(options.model);
    }
    const std::size_t answers = one_step ? group.sensors.size() : group.query_sensors.size();
    answer(backend, group, one_step, layout, unanswered.first(answers));
    unanswered = unanswered.subspan(answers);
    if (options.progress) options.progress(double(s - first) / double(last - first));
  }
  if (options.ranks->size() > 1) results = options.ranks->join(results);
  return results;
}

/// Readings at one time must not see each other. So each time's come first as missing ones, which
/// get a forecast and change nothing, and then as they are.
std::vector<gp::Prediction> one_step_at_places(Backend backend, const SensorSeries& series,
                                               const GpOptions& options) {
  std::vector<std::int64_t> starts{0};
  std::vector<double> times, values, noise, places;
  std::vector<std::size_t> asked;
  for (std::size_t s = 0; s + 1 < series.starts.size(); ++s) {
    for (std::int64_t begin = series.starts[s], end = begin; begin < series.starts[s + 1];
         begin = end) {
      while (end < series.starts[s + 1] && series.times[end] == series.times[begin]) ++end;
      for (const bool asks : {true, false}) {
        for (std::int64_t k = begin; k < end; ++k) {
          if (asks) asked.push_back(times.size());
          times.push_back(series.times[k]);
          values.push_back(asks ? NAN : series.values[k]);
          if (!series.noise.empty()) noise.push_back(series.noise[k]);
          places.insert(places.end(), {series.places[2 * k], series.places[2 * k + 1]});
        }
      }
    }
    starts.push_back(std::ssize(times));
  }
  const auto all =
      run(backend, {starts, times, values, noise, places, true}, {{}, {}, 2}, true, options);
  std::vector<gp::Prediction> predictions;
  predictions.reserve(asked.size());
  for (const std::size_t k : asked) predictions.push_back(all[k]);
  return predictions;
}

}  // namespace

std::vector<gp::Prediction> predict_at(Backend backend, const SensorSeries& series,
                                       std::span<const double> at, const GpOptions& options,
                                       std::span<const std::int64_t> starts) {
  check(series, options);
  const Queries queries{at, starts, dimensions_of(series)};
  require(at.size() % queries.dimensions == 0, "at has an x without its y");
  require(starts.empty() || (starts.size() == series.starts.size() && starts.front() == 0 &&
                             starts.back() * queries.dimensions == std::ssize(at) &&
                             std::ranges::is_sorted(starts)),
          "the queries' starts must rise from 0 to their number, with one for each sensor");
  return run(backend, series, queries, false, options);
}

std::vector<gp::Prediction> predict_one_step(Backend backend, const SensorSeries& series,
                                             const GpOptions& options) {
  check(series, options);
  if (series.has_places) return one_step_at_places(backend, series, options);
  auto predictions = run(backend, series, {{}, {}, 1}, true, options);
  // Readings at one time must not see each other, so they share the first one's prediction.
  for (std::size_t s = 0; s + 1 < series.starts.size(); ++s) {
    for (std::int64_t k = series.starts[s] + 1; k < series.starts[s + 1]; ++k) {
      if (series.times[k] == series.times[k - 1]) predictions[k] = predictions[k - 1];
    }
  }
  return predictions;
}

double z_score(const gp::Model& model, const gp::Prediction& prediction, double value,
               double own_noise) {
  return (value - prediction.mean) / std::sqrt(prediction.variance + (model.noise + own_noise));
}

}  // namespace isokern::runtime
