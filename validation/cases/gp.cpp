#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <isokern/core/detail/math.hpp>
#include <isokern/runtime/detail/stopwatch.hpp>
#include <isokern/runtime/gp.hpp>
#include <numbers>

#include "validation/cases/family.hpp"
#include "validation/generators/sensors.hpp"

namespace isokern::cases {
namespace {

using generators::SensorReadings;

constexpr gp::Model markov{gp::Kernel::matern12, 100, 8, 4, 18};
constexpr double tolerance = 1e-10;

runtime::SensorSeries series(const SensorReadings& readings) {
  return {readings.starts, readings.times, readings.values};
}

Digest digest(const std::vector<gp::Prediction>& predictions) {
  Digest digest;
  for (const auto& [mean, variance, fit] : predictions) {
    digest.add(mean).add(variance).add(fit.log_likelihood).add(fit.readings).add(fit.status);
  }
  return digest;
}

/// Reading `end` from the readings [begin, end) by a Kalman filter, which is exact for Matern 1/2
/// and forms no matrix.
gp::Prediction filter(const SensorReadings& readings, std::int64_t begin, std::int64_t end) {
  double mean = 0;
  double variance = markov.variance;
  double log_likelihood = 0;
  for (std::int64_t k = begin; k < end; ++k) {
    const double surprise = readings.values[k] - markov.mean - mean;
    const double spread = variance + markov.noise;
    log_likelihood -= (surprise * surprise / spread + std::log(2 * std::numbers::pi * spread)) / 2;
    const double kept = std::exp((readings.times[k] - readings.times[k + 1]) / markov.length);
    mean = kept * (mean + variance / spread * surprise);
    variance = markov.variance - kept * kept * (markov.variance - variance * markov.noise / spread);
  }
  return {markov.mean + mean, variance, {log_likelihood, static_cast<int>(end - begin), {}}};
}

/// The largest difference between one-step predictions and the filter's; NaN if any failed.
double distance_from_filter(const SensorReadings& readings,
                            const std::vector<gp::Prediction>& predictions, std::int64_t window) {
  double largest = 0;
  for (std::size_t s = 0; s + 1 < readings.starts.size(); ++s) {
    for (std::int64_t k = readings.starts[s]; k < readings.starts[s + 1]; ++k) {
      const auto [mean, variance, fit] =
          filter(readings, std::max(readings.starts[s], window > 0 ? k - window : 0), k);
      const gp::Prediction& ours = predictions[k];
      if (ours.fit.status != gp::Status::ok || ours.fit.readings != fit.readings) return NAN;
      largest = std::max({largest, std::abs(ours.mean - mean), std::abs(ours.variance - variance),
                          std::abs(ours.fit.log_likelihood - fit.log_likelihood)});
    }
  }
  return largest;
}

Answer one_step(runtime::Backend backend, std::int64_t window) {
  const SensorReadings readings = generators::markov_sensors(markov, 12, 200, 1);
  const auto predictions = runtime::predict_one_step(backend, series(readings), {markov, window});
  return {digest(predictions), distance_from_filter(readings, predictions, window) < tolerance};
}

double covariance(const gp::Model& model, double lag) {
  const double r = std::abs(lag) / model.length;
  if (model.kernel == gp::Kernel::rbf) return model.variance * detail::exp(-r * r / 2);
  const bool smoother = model.kernel == gp::Kernel::matern52;
  const double s = std::sqrt(smoother ? 5.0 : 3.0) * r;
  return model.variance * (1 + s + (smoother ? s * s / 3 : 0)) * detail::exp(-s);
}

/// Values made as the prior mean + (K + noise I) w have the predicted mean prior mean + k.w.
Answer planted_weights(runtime::Backend backend, gp::Kernel kernel) {
  const gp::Model model{kernel, 2, 3, 0.1, -1};
  SensorReadings readings = generators::markov_sensors({}, 10, 150, 2);
  const std::vector<double> weights = readings.values;
  const auto mean_at = [&](std::size_t s, double time) {
    double mean = model.mean;
    for (std::int64_t k = readings.starts[s]; k < readings.starts[s + 1]; ++k) {
      mean += covariance(model, time - readings.times[k]) * weights[k];
    }
    return mean;
  };
  const std::size_t sensors = readings.starts.size() - 1;
  for (std::size_t s = 0; s < sensors; ++s) {
    for (std::int64_t k = readings.starts[s]; k < readings.starts[s + 1]; ++k) {
      readings.values[k] = mean_at(s, readings.times[k]) + model.noise * weights[k];
    }
  }
  const std::vector<double> at{-2, 0.5, 17.25, 90, 151};
  const auto predictions = runtime::predict_at(backend, series(readings), at, {model});
  bool matches = true;
  for (std::size_t k = 0; k < sensors * at.size(); ++k) {
    matches &=
        std::abs(predictions[k].mean - mean_at(k / at.size(), at[k % at.size()])) < tolerance;
  }
  return {digest(predictions), matches};
}

std::vector<Validation> validations() {
  const auto planted = [](gp::Kernel kernel) {
    return [kernel](runtime::Backend backend) { return planted_weights(backend, kernel); };
  };
  return {
      {"one_step", 0xc38476289fbff671,
       [](runtime::Backend backend) { return one_step(backend, 0); }},
      {"window", 0x9b4dc0a1328b6a60,
       [](runtime::Backend backend) { return one_step(backend, 45); }},
      {"rbf", 0x08b7f9b70bdbf8f0, planted(gp::Kernel::rbf)},
      {"matern32", 0x68570b5acfb3224b, planted(gp::Kernel::matern32)},
      {"matern52", 0x7f6c955d55bf02f8, planted(gp::Kernel::matern52)},
  };
}

Demonstration demonstrate(runtime::Backend backend) {
  constexpr int sensors = 200;
  constexpr int longest = 300;
  const SensorReadings readings = generators::markov_sensors(markov, sensors, longest, 3);
  const runtime::Stopwatch stopwatch;
  const auto predictions = runtime::predict_one_step(backend, series(readings), {markov});
  const double seconds = stopwatch.seconds();

  double squares = 0;
  double beyond_two = 0;
  for (std::size_t k = 0; k < predictions.size(); ++k) {
    const double z = runtime::z_score(markov, predictions[k], readings.values[k]);
    squares += z * z;
    beyond_two += std::abs(z) > 2 ? 1 : 0;
  }
  const auto count = static_cast<double>(predictions.size());
  const double distance = distance_from_filter(readings, predictions, 0);
  return {fmt::format("{} readings of {} sensors with up to {} each, every one predicted from "
                      "those before it",
                      predictions.size(), sensors, longest),
          {fmt::format("mean square of the z scores {:.3f}, expected 1", squares / count),
           fmt::format("beyond two sigma {:.2f}%, expected 4.55%", 100 * beyond_two / count),
           fmt::format("largest difference from a Kalman filter {:.1e}", distance)},
          "the z scores are calibrated, and the filter agrees to 1e-10",
          distance < tolerance && std::abs(squares / count - 1) < 4 * std::sqrt(2 / count),
          seconds};
}

}  // namespace

Family gaussian_processes() { return {"gp", validations, demonstrate}; }

}  // namespace isokern::cases
