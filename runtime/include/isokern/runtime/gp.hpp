#pragma once

#include <cstdint>
#include <functional>
#include <isokern/distributed/communicator.hpp>
#include <isokern/gp/model.hpp>
#include <isokern/runtime/backend.hpp>
#include <span>
#include <vector>

namespace isokern::runtime {

/// Sensor s has the readings [starts[s], starts[s + 1]), in order of time, on the host.
struct SensorSeries {
  std::span<const std::int64_t> starts;
  std::span<const double> times;
  std::span<const double> values;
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

/// Entry s * at.size() + q is sensor s at time at[q].
std::vector<gp::Prediction> predict_at(Backend backend, const SensorSeries& series,
                                       std::span<const double> at, const GpOptions& options);

/// For each reading, the prediction from its sensor's strictly earlier ones.
std::vector<gp::Prediction> predict_one_step(Backend backend, const SensorSeries& series,
                                             const GpOptions& options);

/// How many standard deviations, noise included, `value` lies above its prediction.
double z_score(const gp::Model& model, const gp::Prediction& prediction, double value);

}  // namespace isokern::runtime
