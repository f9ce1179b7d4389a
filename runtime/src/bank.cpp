#include <isokern/gp/bank.hpp>
#include <isokern/runtime/bank.hpp>

#include "dispatch.hpp"

namespace isokern::runtime {
namespace {

template <class Exec>
class BankOn final : public SensorBank {
 public:
  BankOn(const Exec& exec, std::span<const gp::Model> models, const gp::Options& options)
      : exec_(exec), bank_(exec, models, options) {}

  void append(Sensors sensors, Numbers inputs, Numbers values,
              std::span<gp::Prediction> forecasts) override {
    detail::WorkspaceScope<Exec> scope(exec_, workspace_);
    const auto at = reach(inputs, scope);
    const auto read = reach(values, scope);
    const auto room = room_for(forecasts, scope);
    forecasts.empty() ? bank_.append(exec_, sensors, at, read, workspace_)
                      : bank_.append(exec_, sensors, at, read, room, workspace_);
    deliver(exec_, room, forecasts);
  }

  void append(Sensors sensors, Numbers inputs, Numbers values, std::span<gp::Prediction> forecasts,
              const Confirm& confirm) override {
    detail::WorkspaceScope<Exec> scope(exec_, workspace_);
    const auto room = room_for(forecasts, scope);
    bank_.append(exec_, sensors, reach(inputs, scope), reach(values, scope), room, workspace_, [&] {
      deliver(exec_, room, forecasts);
      confirm();
    });
  }

  void predict(Sensors sensors, Numbers inputs, std::span<gp::Prediction> predictions) override {
    detail::WorkspaceScope<Exec> scope(exec_, workspace_);
    const auto at = reach(inputs, scope);
    const auto room = room_for(predictions, scope);
    bank_.predict(exec_, sensors, at, room, workspace_);
    deliver(exec_, room, predictions);
  }

  void summarize(std::span<gp::Fit> fits) override {
    detail::WorkspaceScope<Exec> scope(exec_, workspace_);
    const auto room = room_for(fits, scope);
    bank_.summarize(exec_, room);
    deliver(exec_, room, fits);
  }

  void clear(Sensors sensors, const Confirm& confirm) override {
    bank_.clear(exec_, sensors, workspace_, confirm);
    detail::fence("isokern::runtime::bank::clear", exec_);
  }

 private:
  Exec exec_;
  Workspace<Exec> workspace_;
  gp::Bank<Exec> bank_;
};

}  // namespace

std::unique_ptr<SensorBank> sensor_bank(Backend backend, std::span<const gp::Model> models,
                                        const gp::Options& options) {
  return on_backend(backend, [&]<class Exec>(const Exec& exec) -> std::unique_ptr<SensorBank> {
    return std::make_unique<BankOn<Exec>>(exec, models, options);
  });
}

}  // namespace isokern::runtime
