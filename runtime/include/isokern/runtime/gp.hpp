#pragma once

#include <cstdint>
#include <functional>
#include <isokern/distributed/communicator.hpp>
#include <isokern/gp/model.hpp>
#include <isokern/runtime/backend.hpp>
#include <isokern/runtime/options.hpp>
#include <optional>
#include <span>
#include <vector>

namespace isokern::runtime {

template <>
inline constexpr auto words_for<gp::Kernel> =
    std::to_array<Word<gp::Kernel>>({{"rbf", gp::Kernel::rbf},
                                     {"matern12", gp::Kernel::matern12},
                                     {"matern32", gp::Kernel::matern32},
                                     {"matern52", gp::Kernel::matern52}});

/// A gp::Model as users give it: all but the mean must be stated.
struct ModelOptions {
  std::optional<gp::Kernel> kernel;
  std::optional<double> variance;
  std::optional<double> length;
  std::optional<double> noise;
  double mean = 0;
  std::optional<std::int64_t> window;

  void each_option(const auto& visit) {
    visit(kernel, Option{"kernel", "How readings correlate over time"});
    visit(variance, Option{"variance", "The variance of the latent function", "V"});
    visit(length, Option{"length",
                         "The length scale: in the unit of the times, which is days for dates, or "
                         "with a unit, as 6h",
                         "L"});
    visit(noise, Option{"noise", "The variance of a reading's error", "S2"});
    visit(mean, Option{"mean", "The prior mean", "M"});
    visit(window, Option{"window", "Use only so many of each sensor's last readings", "N"});
  }

  [[nodiscard]] gp::Model model() const {
    if (!kernel || !variance || !length || !noise) {
      throw InvalidArgument("a model needs a kernel, a variance, a length and a noise");
    }
    return {*kernel, *variance, *length, *noise, mean};
  }
};

/// Sensor s has the readings [starts[s], starts[s + 1]), in order of time, on the host.
struct SensorSeries {
  std::span<const std::int64_t> starts;
  std::span<const double> times;
  std::span<const double> values;
  /// If given, each reading's own noise, which is added to the model's.
  std::span<const double> noise = {};
  /// With `has_places`, x and y of each reading. They are then the inputs, and times only order the
  /// readings.
  std::span<const double> places = {};
  bool has_places = false;
};

struct GpOptions {
  gp::Model model;
  /// Use only each sensor's last `window` readings; 0 for all.
  std::int64_t window = 0;
  /// Sensors go through in groups that need no more than this, or else alone; 0 for a default.
  /// Results do not depend on it.
  std::int64_t memory_bytes = 0;
  /// Told after each group what share of the sensors is done.
  std::function<void(double)> progress = {};
  /// They share the sensors, and each gets all the results.
  const distributed::Communicator* ranks = &distributed::alone();
};

/// `at` has a time for each query, or x and y if the readings have places. Every sensor answers
/// them all, one sensor after another; or, with `starts`, sensor s answers [starts[s], starts[s +
/// 1]).
std::vector<gp::Prediction> predict_at(Backend backend, const SensorSeries& series,
                                       std::span<const double> at, const GpOptions& options,
                                       std::span<const std::int64_t> starts = {});

/// For each reading, the prediction from its sensor's strictly earlier ones.
std::vector<gp::Prediction> predict_one_step(Backend backend, const SensorSeries& series,
                                             const GpOptions& options);

/// How many standard deviations, noise included, `value` lies above its prediction.
double z_score(const gp::Model& model, const gp::Prediction& prediction, double value,
               double own_noise = 0);

}  // namespace isokern::runtime
