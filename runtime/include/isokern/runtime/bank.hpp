#pragma once

#include <cstdint>
#include <isokern/core/confirm.hpp>
#include <isokern/gp/model.hpp>
#include <isokern/runtime/backend.hpp>
#include <memory>
#include <span>

namespace isokern::runtime {

/// A gp::Bank on a backend chosen at run time; the contracts are the same.
class SensorBank {
 public:
  using Sensors = std::span<const std::int64_t>;  ///< On the host.
  using Numbers = std::span<const double>;

  virtual ~SensorBank() = default;

  /// `noise` may be empty, and so may `forecasts`. Those on the host are complete when `confirm` is
  /// called.
  virtual void append(Sensors sensors, Numbers inputs, Numbers values, Numbers noise,
                      std::span<gp::Prediction> forecasts, const Confirm& confirm) = 0;
  virtual void predict(Sensors sensors, Numbers inputs, std::span<gp::Prediction> predictions) = 0;
  virtual void summarize(std::span<gp::Fit> fits) = 0;
  virtual void clear(Sensors sensors, const Confirm& confirm) = 0;
};

std::unique_ptr<SensorBank> sensor_bank(Backend backend, std::span<const gp::Model> models,
                                        const gp::Options& options);

}  // namespace isokern::runtime
