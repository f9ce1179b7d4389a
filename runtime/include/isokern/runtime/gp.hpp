#pragma once

#include <cstdint>
#include <functional>
#include <isokern/distributed/communicator.hpp>
#include <isokern/gp/state.hpp>
#include <isokern/runtime/backend.hpp>
#include <isokern/runtime/options.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace isokern::runtime {

template <>
inline constexpr auto words_for<gp::Kernel> =
    std::to_array<Word<gp::Kernel>>({{"rbf", gp::Kernel::rbf},
                                     {"matern12", gp::Kernel::matern12},
                                     {"matern32", gp::Kernel::matern32},
                                     {"matern52", gp::Kernel::matern52}});

template <>
inline constexpr auto words_for<gp::Method> = std::to_array<Word<gp::Method>>(
    {{"automatic", gp::Method::automatic}, {"dense", gp::Method::dense}});

/// A model as users give it.
struct ModelOptions {
  std::optional<std::string> kernel;
  std::optional<double> variance;
  std::optional<double> length;
  std::optional<double> noise;
  std::optional<double> mean;
  std::optional<std::int64_t> window;
  gp::Method method = gp::Method::automatic;

  void each_option(const auto& visit) {
    visit(kernel,
          Option{"kernel",
                 "Model how readings correlate by this kernel: rbf, matern12, matern32, matern52, "
                 "periodic, rational_quadratic, linear or constant, or sums and products of them, "
                 "as in 'matern32(length=6h) + rbf(length=30d) * periodic(period=1d)'",
                 "EXPRESSION"});
    visit(variance,
          Option{"variance",
                 "Use this variance of the signal wherever the kernel's text gives none", "V"});
    visit(length, Option{"length",
                         "Use this length scale wherever the kernel's text gives none; write it "
                         "with a unit, as 6h, or in the unit of the times, which is days for dates",
                         "L"});
    visit(noise, Option{"noise", "Give each reading an independent error of this variance", "S2"});
    visit(mean, Option{"mean",
                       "Expect this value where no reading is near; by default it is 0, or in a "
                       "fit it is fitted",
                       "M"});
    visit(window, Option{"window", "Use only this many of each sensor's latest readings", "N"});
    visit(method,
          Option{"method",
                 "Run Matern kernels in one dimension as a Kalman filter, in linear time "
                 "(automatic), or on their covariance matrix as all other kernels are (dense)"});
  }
};

/// Sensor s has the readings [starts[s], starts[s + 1]), in order of time, on the host.
struct SensorSeries {
  std::span<const std::int64_t> starts;
  std::span<const double> times;
  std::span<const double> values;
  /// If given, each reading's own noise, which is added to the model's.
  std::span<const double> noise = {};
  /// With `has_places`, the coordinates of each reading. They are then the inputs, and times only
  /// order the readings.
  std::span<const double> places = {};
  bool has_places = false;
  int place_dimensions = 2;

  [[nodiscard]] std::int64_t size() const { return std::ssize(starts) - 1; }
  [[nodiscard]] int dimensions() const { return has_places ? place_dimensions : 1; }
  [[nodiscard]] std::span<const double> inputs() const { return has_places ? places : times; }
};

/// The sensors' models, and how a job on whole series is run.
struct GpOptions {
  gp::Model model = {};
  /// Use only each sensor's last `window` readings; 0 for all.
  std::int64_t window = 0;
  /// Sensors go through in groups that need no more than this, or else alone; 0 for a default.
  /// Results do not depend on it.
  std::int64_t memory_bytes = 0;
  /// Told after each group what share of the sensors is done.
  std::function<void(double)> progress = {};
  /// They share the sensors, and each gets all the results.
  const distributed::Communicator* ranks = &distributed::alone();
  /// If given, a model for each sensor, in place of `model`.
  const gp::Models* models = nullptr;
  gp::Method method = gp::Method::automatic;
  /// If given, what each sensor held before the readings of the series.
  /// Its options must be those of the job; its models are not read.
  const gp::BankState* resume = nullptr;

  /// `memory_bytes`, or the default for `backend`.
  [[nodiscard]] std::int64_t memory_for(Backend backend) const {
    return memory_bytes > 0 ? memory_bytes : std::int64_t{backend.is_gpu() ? 4 : 1} << 30;
  }
};

/// Predicts each sensor's value from all its readings. `at` has a time for each query, or its
/// coordinates if the readings have places. Every sensor answers them all, one sensor after
/// another; or, with `starts`, sensor s answers [starts[s], starts[s + 1]).
std::vector<gp::Prediction> predict_at(Backend backend, const SensorSeries& series,
                                       std::span<const double> at, const GpOptions& options,
                                       std::span<const std::int64_t> starts = {});

/// The same for the means alone, which the dense form finds far faster and rounds differently. The
/// variances are NaN.
std::vector<gp::Prediction> predict_means_at(Backend backend, const SensorSeries& series,
                                             std::span<const double> at, const GpOptions& options,
                                             std::span<const std::int64_t> starts = {});

/// For each reading, the prediction from its sensor's strictly earlier ones. Unless it is null,
/// `after` gets what `bank_after` gives, which can spare a second pass through the windows.
std::vector<gp::Prediction> predict_one_step(Backend backend, const SensorSeries& series,
                                             const GpOptions& options,
                                             gp::BankState* after = nullptr);

/// The bank that has been given all readings. Each rank that calls does all the work.
gp::BankState bank_after(Backend backend, const SensorSeries& series, const GpOptions& options);

/// How many standard deviations `value` lies above its prediction, given all the `noise` of the
/// reading.
double z_score(const gp::Prediction& prediction, double value, double noise);

}  // namespace isokern::runtime
