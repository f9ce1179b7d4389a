#include <algorithm>
#include <cmath>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/detail/math.hpp>
#include <isokern/distributed/shares.hpp>
#include <isokern/runtime/gp_fit.hpp>

#include "gp_series.hpp"

namespace isokern::runtime {
namespace {

using detail::require;

void check_hold_out(double hold_out) {
  require(hold_out >= 0 && hold_out < 1e15 && (hold_out < 1 || hold_out == std::floor(hold_out)),
          "hold_out is ", hold_out, ", expected a share under 1, or a whole number of readings");
}

/// Where the held-out readings of sensor `s` start. Missing ones do not count.
std::int64_t first_held_out(const SensorSeries& series, std::int64_t s, double hold_out) {
  std::int64_t first = series.starts[s + 1];
  if (hold_out == 0) return first;
  const auto is_present = [](double value) { return !std::isnan(value); };
  const auto present = static_cast<double>(std::count_if(
      series.values.begin() + series.starts[s], series.values.begin() + first, is_present));
  for (auto left = std::llround(hold_out < 1 ? hold_out * present : std::min(hold_out, present));
       left > 0;) {
    left -= is_present(series.values[--first]) ? 1 : 0;
  }
  return first;
}

/// The readings that are scored or fitted, and this rank's share of the sensors.
class Scored {
 public:
  Scored(const SensorSeries& series, const ScoringOptions& scoring, const GpOptions& job)
      : series_(series), job_(job) {
    check_series(series, job);
    check_hold_out(scoring.hold_out);
    require(job.resume == nullptr, "a fit or a score needs all readings, and cannot resume a bank");
    for (std::int64_t s = 0; s < series.size(); ++s)
      ends_.push_back(first_held_out(series, s, scoring.hold_out));
  }

  [[nodiscard]] distributed::ItemRange own_sensors(const gp::Expression& kernel) const {
    const bool is_filtered =
        gp::filter_states(kernel, {.dimensions = series_.dimensions(), .method = job_.method}) != 0;
    std::vector<double> costs;
    for (std::int64_t s = 0; s < series_.size(); ++s) {
      const auto count = static_cast<double>(ends_[s] - begin(s) + 1);
      costs.push_back(is_filtered ? count : count * count * count);
    }
    return distributed::share_by_cost(*job_.ranks, costs);
  }

  [[nodiscard]] CopiedReadings readings(std::span<const std::int64_t> sensors) const {
    CopiedReadings copied;
    for (const std::int64_t s : sensors) {
      copied.add(series_, begin(s), ends_[s]);
      copied.end_sensor();
    }
    return copied;
  }

  [[nodiscard]] ReadingArrays arrays(const CopiedReadings& copied) const {
    return {copied.starts, copied.inputs, copied.values, copied.noise, series_.dimensions()};
  }

  [[nodiscard]] std::vector<HeldOutScore> held_out(Backend backend,
                                                   const gp::Models& models) const {
    GpOptions job = job_;
    job.models = &models;
    job.progress = {};
    const std::vector<gp::Prediction> forecasts = predict_one_step(backend, series_, job);
    std::vector<HeldOutScore> scores;
    for (std::int64_t s = 0; s < series_.size(); ++s) {
      HeldOutScore sums{};
      for (std::int64_t k = ends_[s]; k < series_.starts[s + 1]; ++k) {
        if (std::isnan(series_.values[k])) continue;
        const double error = series_.values[k] - forecasts[k].mean;
        const double variance = forecasts[k].variance +
                                (models.noise(s) + (series_.noise.empty() ? 0 : series_.noise[k]));
        const double z_squared = error * error / variance;
        constexpr double z_squared_at_95 = 3.841458820694124;
        ++sums.readings;
        sums.rmse += error * error;
        sums.log_density -= 0.5 * (z_squared + detail::log(2 * detail::pi * variance));
        sums.within_95 += std::isnan(z_squared) ? z_squared : z_squared <= z_squared_at_95 ? 1 : 0;
      }
      const auto count = static_cast<double>(sums.readings);
      scores.push_back({sums.readings, std::sqrt(detail::canonical(sums.rmse / count)),
                        detail::canonical(sums.log_density / count),
                        detail::canonical(sums.within_95 / count)});
    }
    return scores;
  }

 private:
  [[nodiscard]] std::int64_t begin(std::int64_t s) const {
    std::int64_t first = series_.starts[s];
    if (job_.window == 0) return first;
    first = ends_[s];
    for (std::int64_t left = job_.window; left > 0 && first > series_.starts[s];)
      left -= std::isnan(series_.values[--first]) ? 0 : 1;
    return first;
  }

  const SensorSeries& series_;
  const GpOptions& job_;
  std::vector<std::int64_t> ends_;
};

/// Sets the reports of `scored`, unless it has them, and the gradient if that is wanted.
void add_scores(Backend backend, const Scored& readings, bool gradient, const GpOptions& job,
                ScoredSensors& scored) {
  const gp::Models& models = scored.models;
  const std::int64_t width = models.kernels.front().size();
  const distributed::ItemRange own = readings.own_sensors(models.kernels.front());
  std::vector<gp::FitReport> reports(own.size());
  std::vector<double> gradients(own.size() * width);
  for (const gp::Expression& kernel : models.kernels) {
    std::vector<std::int64_t> sensors = listed(own);
    std::erase_if(sensors, [&](std::int64_t s) { return &models.kernel(s) != &kernel; });
    const CopiedReadings copied = readings.readings(sensors);
    std::vector<gp::Score> scores(sensors.size());
    std::vector<double> rows(sensors.size() * width);
    log_likelihood(backend, kernel, readings.arrays(copied), models.of(sensors).parameters, scores,
                   rows, job.method);
    for (std::int64_t k = 0; k < std::ssize(sensors); ++k) {
      const bool is_ok = scores[k].fit.status == gp::Status::ok;
      const std::int64_t place = sensors[k] - own.begin;
      reports[place] = {scores[k], is_ok ? gp::FitStatus::ok : gp::FitStatus::failed, 1, 0, 0};
      std::copy_n(rows.begin() + k * width, width, gradients.begin() + place * width);
    }
  }
  if (scored.reports.empty()) scored.reports = joined(job, std::move(reports));
  if (gradient) scored.gradient = joined(job, std::move(gradients));
}

}  // namespace

void FittingOptions::apply_to(gp::FitOptions& options) const {
  require(starts.value_or(1) >= 1 && starts.value_or(1) <= gp::max_starts, "starts is ",
          starts.value_or(1), ", expected 1 to ", gp::max_starts);
  require(most_evaluations >= 1 && most_evaluations <= gp::max_evaluations, "most_evaluations is ",
          most_evaluations, ", expected 1 to ", gp::max_evaluations);
  check_hold_out(hold_out);
  options.starts = static_cast<int>(starts.value_or(0));
  options.most_evaluations = static_cast<int>(most_evaluations);
}

ScoredSensors fit_sensors(Backend backend, const SensorSeries& series, const gp::Expression& kernel,
                          const gp::FitOptions& options, const ScoringOptions& scoring,
                          const GpOptions& job) {
  const detail::DefaultFloatingPoint mode;
  const Scored readings(series, scoring, job);
  const distributed::ItemRange own = readings.own_sensors(kernel);
  const std::int64_t width = kernel.size();
  const bool starts_each = std::ssize(options.start) == series.size() * width;
  std::vector<double> parameters(own.size() * width);
  std::vector<gp::FitReport> reports(own.size());
  for (std::int64_t first = own.begin, last = first; first < own.end; first = last) {
    // A reading is copied twice, and a search keeps a matrix.
    for (std::int64_t bytes = 0; last < own.end && bytes < job.memory_for(backend); ++last) {
      bytes += 96 * (series.starts[last + 1] - series.starts[last]) +
               8 * width * (width + 16) * gp::max_starts;
    }
    gp::FitOptions of_group = options;
    of_group.method = job.method;
    if (starts_each)
      of_group.start.assign(options.start.begin() + first * width,
                            options.start.begin() + last * width);
    const CopiedReadings copied = readings.readings(listed({first, last}));
    const auto tell = [&](double done) {
      if (job.progress)
        job.progress((double(first - own.begin) + done * double(last - first)) /
                     double(own.size()));
    };
    fit(backend, kernel, readings.arrays(copied), of_group,
        std::span(parameters).subspan((first - own.begin) * width, (last - first) * width),
        std::span(reports).subspan(first - own.begin, last - first), tell);
  }
  ScoredSensors fitted{
      {kernel, joined(job, std::move(parameters))}, joined(job, std::move(reports)), {}, {}};
  if (scoring.gradient) add_scores(backend, readings, true, job, fitted);
  if (scoring.hold_out > 0) fitted.held_out = readings.held_out(backend, fitted.models);
  return fitted;
}

ScoredSensors score_sensors(Backend backend, const SensorSeries& series,
                            const ScoringOptions& scoring, const GpOptions& job) {
  const detail::DefaultFloatingPoint mode;
  const Scored readings(series, scoring, job);
  ScoredSensors scored{models_for(series, job), {}, {}, {}};
  add_scores(backend, readings, scoring.gradient, job, scored);
  if (scoring.hold_out > 0) scored.held_out = readings.held_out(backend, scored.models);
  return scored;
}

}  // namespace isokern::runtime
