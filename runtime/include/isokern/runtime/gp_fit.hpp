#pragma once

// Likelihoods and fits of Gaussian processes. <isokern/gp/fit.hpp> states the contracts in full.

#include <cstdint>
#include <functional>
#include <isokern/gp/fit_options.hpp>
#include <isokern/runtime/gp.hpp>
#include <optional>
#include <span>
#include <vector>

namespace isokern::runtime {

/// As gp::Series: only `starts` must be on the host.
struct ReadingArrays {
  std::span<const std::int64_t> starts;
  std::span<const double> inputs;
  std::span<const double> values;
  std::span<const double> noise = {};
  int dimensions = 1;
};

/// As gp::log_likelihood. `gradient` may be empty.
void log_likelihood(Backend backend, const gp::Expression& kernel, const ReadingArrays& readings,
                    std::span<const double> parameters, std::span<gp::Score> scores,
                    std::span<double> gradient, gp::Method method = gp::Method::automatic);

/// As gp::fit. `progress` is told what share of the work is done.
void fit(Backend backend, const gp::Expression& kernel, const ReadingArrays& readings,
         const gp::FitOptions& options, std::span<double> parameters,
         std::span<gp::FitReport> reports, const std::function<void(double)>& progress = {});

/// The options of a fit that are plain numbers.
struct FittingOptions {
  std::optional<std::int64_t> starts;
  std::int64_t most_evaluations = gp::FitOptions().most_evaluations;
  double hold_out = 0;

  void each_option(const auto& visit) {
    visit(starts, Option{"starts",
                         "Start a fit's search from this many points, up to 8, and keep the best "
                         "result (default: 8 for a sum of Matern kernels, and else 3)",
                         "N"});
    visit(most_evaluations, Option{"most_evaluations",
                                   "End a fit's search from one starting point after this many "
                                   "evaluations of the likelihood",
                                   "N"});
    visit(hold_out, Option{"hold_out",
                           "Leave each sensor's latest readings out of the fit, and score how well "
                           "they are forecast; give a share under 1, or a number of readings",
                           "SHARE|N"});
  }

  /// Gives `options` the first two. Throws InvalidArgument if one of the three is out of range.
  void apply_to(gp::FitOptions& options) const;
};

/// How well a sensor's held-out readings were forecast, each from all that are earlier. The numbers
/// are NaN without such readings.
struct HeldOutScore {
  std::int64_t readings;
  double rmse;
  double log_density;  ///< The mean.
  double within_95;    ///< The share that fell in the central 95% of their forecasts.
};

/// An entry, or a row, for each sensor.
struct ScoredSensors {
  gp::Models models;
  std::vector<gp::FitReport> reports;
  std::vector<double> gradient;        ///< Empty unless it was asked for.
  std::vector<HeldOutScore> held_out;  ///< Empty if nothing was held out.
};

/// What is computed beside each sensor's likelihood.
struct ScoringOptions {
  /// As in FittingOptions. With a window, only the last readings before those are scored or fitted.
  double hold_out = 0;
  bool gradient = false;
};

/// Fits `kernel` to each sensor. Of `job`, the models are not read, and its method is the one used.
ScoredSensors fit_sensors(Backend backend, const SensorSeries& series, const gp::Expression& kernel,
                          const gp::FitOptions& options, const ScoringOptions& scoring = {},
                          const GpOptions& job = {});

/// The same for the models of `job`, as they are. A report's status is `ok` or `failed`.
ScoredSensors score_sensors(Backend backend, const SensorSeries& series,
                            const ScoringOptions& scoring, const GpOptions& job);

}  // namespace isokern::runtime
