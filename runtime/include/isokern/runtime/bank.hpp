#pragma once

#include <concepts>
#include <cstdint>
#include <isokern/core/confirm.hpp>
#include <isokern/gp/state.hpp>
#include <isokern/runtime/backend.hpp>
#include <memory>
#include <optional>
#include <span>

namespace isokern::runtime {

/// A gp::Bank on a backend chosen at run time; the contracts are the same.
class SensorBank {
 public:
  /// A list on the host, or gp::EverySensor.
  struct Sensors {
    std::span<const std::int64_t> list;
    std::optional<gp::EverySensor> every;

    Sensors() = default;
    Sensors(gp::EverySensor all) : every(all) {}
    Sensors(const std::int64_t* sensors, std::size_t size) : list(sensors, size) {}
    template <std::convertible_to<std::span<const std::int64_t>> Range>
    Sensors(const Range& sensors) : list(sensors) {}
  };
  using Numbers = std::span<const double>;

  virtual ~SensorBank() = default;

  /// `noise` may be empty, and so may `forecasts`. Those on the host are complete when `confirm` is
  /// called.
  virtual void append(Sensors sensors, Numbers inputs, Numbers values, Numbers noise,
                      std::span<gp::Prediction> forecasts, const Confirm& confirm) = 0;
  /// As gp::Bank::predict.
  virtual void predict(Sensors sensors, Numbers inputs, std::span<gp::Prediction> predictions) = 0;
  /// As gp::Bank::predict_means.
  virtual void predict_means(Sensors sensors, Numbers inputs, std::span<double> means) = 0;
  /// As gp::Bank::state.
  virtual gp::BankState state() = 0;
  /// As gp::Bank::summarize.
  virtual void summarize(std::span<gp::Fit> fits) = 0;
  /// As gp::Bank::clear.
  virtual void clear(Sensors sensors, const Confirm& confirm) = 0;
};

/// A bank with one empty sensor for each of `models`.
std::unique_ptr<SensorBank> sensor_bank(Backend backend, std::span<const gp::Model> models,
                                        const gp::Options& options);
/// The same for models whose kernels are expressions.
std::unique_ptr<SensorBank> sensor_bank(Backend backend, const gp::Models& models,
                                        const gp::Options& options);
/// One that goes on from `state`.
std::unique_ptr<SensorBank> sensor_bank(Backend backend, const gp::BankState& state);

}  // namespace isokern::runtime
