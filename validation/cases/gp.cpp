#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <isokern/core/detail/math.hpp>
#include <isokern/runtime/detail/stopwatch.hpp>
#include <isokern/runtime/gp_fit.hpp>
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
gp::Prediction filter(const SensorReadings& readings, std::int64_t begin, std::int64_t end,
                      const gp::Model& model = markov) {
  double mean = 0;
  double variance = model.variance;
  double log_likelihood = 0;
  for (std::int64_t k = begin; k < end; ++k) {
    const double surprise = readings.values[k] - model.mean - mean;
    const double spread = variance + model.noise;
    log_likelihood -= (surprise * surprise / spread + std::log(2 * std::numbers::pi * spread)) / 2;
    if (k + 1 == std::ssize(readings.times)) break;
    const double kept = std::exp((readings.times[k] - readings.times[k + 1]) / model.length);
    mean = kept * (mean + variance / spread * surprise);
    variance = model.variance - kept * kept * (model.variance - variance * model.noise / spread);
  }
  return {model.mean + mean, variance, {log_likelihood, static_cast<int>(end - begin), {}}};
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

Answer one_step(runtime::Backend backend, std::int64_t window, gp::Method method) {
  const SensorReadings readings = generators::markov_sensors(markov, 12, 200, 1);
  const auto predictions = runtime::predict_one_step(
      backend, series(readings), {.model = markov, .window = window, .method = method});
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
Answer planted_weights(runtime::Backend backend, gp::Kernel kernel, gp::Method method) {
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
  const auto predictions =
      runtime::predict_at(backend, series(readings), at, {.model = model, .method = method});
  bool matches = true;
  for (std::size_t k = 0; k < sensors * at.size(); ++k) {
    matches &=
        std::abs(predictions[k].mean - mean_at(k / at.size(), at[k % at.size()])) < tolerance;
  }
  return {digest(predictions), matches};
}

/// The log likelihood of a sensor's readings under Matern 1/2, by the recursion of `filter`.
double markov_likelihood(const SensorReadings& readings, std::size_t s, const gp::Model& model) {
  return filter(readings, readings.starts[s], readings.starts[s + 1], model).fit.log_likelihood;
}

/// No step from the fitted parameters may raise the reference's likelihood, and the model that made
/// the readings may not be more likely.
Answer fitted(runtime::Backend backend, gp::Method method) {
  const SensorReadings readings = generators::markov_sensors(markov, 6, 120, 4);
  const auto found = runtime::fit_sensors(backend, series(readings), gp::Expression("matern12"), {},
                                          {}, {.method = method});
  Digest digest;
  bool matches = true;
  for (std::size_t s = 0; s < found.reports.size(); ++s) {
    const gp::FitReport& report = found.reports[s];
    const auto row = found.models.row(static_cast<std::int64_t>(s));
    for (const double value : row) digest.add(value);
    const double best = report.score.fit.log_likelihood;
    digest.add(best).add(report.score.left_out_rmse).add(report.status).add(report.evaluations);
    if (report.status == gp::FitStatus::too_few_readings) continue;
    const gp::Model model{markov.kernel, row[0], row[1], row[2], row[3]};
    matches &= !report.has_failed() && best >= markov_likelihood(readings, s, markov) &&
               std::abs(best - markov_likelihood(readings, s, model)) < 1e-8;
    for (const auto member :
         {&gp::Model::variance, &gp::Model::length, &gp::Model::noise, &gp::Model::mean}) {
      for (const double factor : {0.98, 1.02}) {
        gp::Model moved = model;
        moved.*member *= factor;
        matches &= markov_likelihood(readings, s, moved) < best + 1e-5;
      }
    }
  }
  return {digest, matches};
}

constexpr const char* dense_sum =
    "rq(variance=2, length=3, alpha=1) * periodic(length=2, period=8) + linear(variance=1e-4, "
    "origin=50) + 0.5";

double dense_sum_at(double a, double b) {
  const double sin = detail::sincos_degrees(180 * (a - b) / 8).sin;
  return 2 / (1 + (a - b) * (a - b) / 18) * detail::exp(-sin * sin / 2) +
         1e-4 * (a - 50) * (b - 50) + 0.5;
}

constexpr const char* markov_sum =
    "matern52(variance=2, length=9) + matern32(variance=1, length=2) + 0.5";

double markov_sum_at(double a, double b) {
  return covariance({gp::Kernel::matern52, 2, 9}, a - b) +
         covariance({gp::Kernel::matern32, 1, 2}, a - b) + 0.5;
}

/// As planted_weights, for the expression `kernel`, whose values `covariance_at` gives.
Answer planted_expression(runtime::Backend backend, const char* kernel,
                          double (*covariance_at)(double, double)) {
  SensorReadings readings = generators::markov_sensors({}, 2, 150, 2);
  readings.starts.erase(readings.starts.begin());  // The first sensor has none.
  const gp::Models models(1, gp::Expression(kernel), 0.1);
  const std::vector<double> weights = readings.values;
  const auto mean_at = [&](double time) {
    double mean = 0;
    for (std::size_t k = 0; k < weights.size(); ++k)
      mean += weights[k] * covariance_at(time, readings.times[k]);
    return mean;
  };
  for (std::size_t k = 0; k < weights.size(); ++k)
    readings.values[k] = mean_at(readings.times[k]) + 0.1 * weights[k];
  const std::vector<double> at{-2, 0.5, 17.25, 90, 151};
  auto predictions = runtime::predict_at(backend, series(readings), at, {.models = &models});
  const auto means = runtime::predict_means_at(backend, series(readings), at, {.models = &models});
  predictions.insert(predictions.end(), means.begin(), means.end());
  bool matches = true;
  for (std::size_t k = 0; k < predictions.size(); ++k)
    matches &= std::abs(predictions[k].mean - mean_at(at[k % at.size()])) < tolerance;
  return {digest(predictions), matches};
}

std::vector<Validation> validations() {
  using enum gp::Method;
  using enum gp::Kernel;
  const auto stepped = [](std::int64_t window, gp::Method method) {
    return [=](runtime::Backend backend) { return one_step(backend, window, method); };
  };
  const auto planted = [](gp::Kernel kernel, gp::Method method) {
    return [=](runtime::Backend backend) { return planted_weights(backend, kernel, method); };
  };
  return {
      {"one_step", 0xc38476289fbff671, stepped(0, dense)},
      {"window", 0x9b4dc0a1328b6a60, stepped(45, dense)},
      {"rbf", 0x08b7f9b70bdbf8f0, planted(rbf, dense)},
      {"matern32", 0x68570b5acfb3224b, planted(matern32, dense)},
      {"matern52", 0x7f6c955d55bf02f8, planted(matern52, dense)},
      {"expression", 0x21eb246876cc6b2a,
       [](runtime::Backend backend) {
         return planted_expression(backend, dense_sum, dense_sum_at);
       }},
      {"filter_sum", 0x557d67c7a0b78fa9,
       [](runtime::Backend backend) {
         return planted_expression(backend, markov_sum, markov_sum_at);
       }},
      {"filter_one_step", 0xcc921e5e8e5e501b, stepped(0, automatic)},
      {"filter_window", 0x0eb7fc600d6baa03, stepped(45, automatic)},
      {"filter_matern32", 0x065f28819965d377, planted(matern32, automatic)},
      {"filter_matern52", 0xaceba29644135ac2, planted(matern52, automatic)},
      {"fit", 0x4a21fb68f805c5eb, [](runtime::Backend backend) { return fitted(backend, dense); }},
      {"filter_fit", 0x4a9f1e2fb2531181,
       [](runtime::Backend backend) { return fitted(backend, automatic); }},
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
    const double z = runtime::z_score(predictions[k], readings.values[k], markov.noise);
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
