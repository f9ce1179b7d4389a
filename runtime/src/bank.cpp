#include <isokern/gp/bank.hpp>
#include <isokern/runtime/bank.hpp>

#include "call.hpp"
#include "dispatch.hpp"

namespace isokern::runtime {
namespace {

template <class Exec>
class BankOn final : public SensorBank {
 public:
  BankOn(const Exec& exec, Schedule schedule, gp::Bank<Exec> bank)
      : exec_(exec), schedule_(schedule), bank_(std::move(bank)) {}
  BankOn(const BankOn&) = delete;
  BankOn& operator=(const BankOn&) = delete;
  ~BankOn() override { detail::fence("isokern::runtime::bank::free", exec_); }

  void append(Sensors sensors, Numbers inputs, Numbers values, Numbers noise,
              std::span<gp::Prediction> forecasts, const Confirm& confirm) override {
    Call call(exec_, schedule_);
    const auto at = call.input(inputs);
    const auto read = call.input(values);
    const auto finish_and_confirm = [&] {
      call.finish();
      confirm();
    };
    const auto own_noise = call.input(noise);
    bank_.append(exec_, listed(sensors), at, read, own_noise, call.output(forecasts),
                 call.workspace(), confirm ? Confirm(finish_and_confirm) : Confirm());
    call.finish();
  }

  void predict(Sensors sensors, Numbers inputs, std::span<gp::Prediction> predictions) override {
    Call call(exec_, schedule_);
    const auto at = call.input(inputs);
    bank_.predict(exec_, listed(sensors), at, call.output(predictions), call.workspace());
    call.finish();
  }

  void predict_means(Sensors sensors, Numbers inputs, std::span<double> means) override {
    Call call(exec_, schedule_);
    const auto at = call.input(inputs);
    bank_.predict_means(exec_, listed(sensors), at, call.output(means), call.workspace());
    call.finish();
  }

  gp::BankState state() override { return bank_.state(exec_, Call(exec_, schedule_).workspace()); }

  void summarize(std::span<gp::Fit> fits) override {
    Call call(exec_, schedule_);
    bank_.summarize(exec_, call.output(fits));
    call.finish();
  }

  void clear(Sensors sensors, const Confirm& confirm) override {
    Call call(exec_, schedule_);
    bank_.clear(exec_, listed(sensors), call.workspace(), confirm);
    call.finish();
  }

 private:
  static gp::SensorList<Exec> listed(const Sensors& sensors) {
    return sensors.every ? gp::SensorList<Exec>(*sensors.every)
                         : gp::SensorList<Exec>(sensors.list);
  }

  Exec exec_;
  Schedule schedule_;
  gp::Bank<Exec> bank_;
};

}  // namespace

std::unique_ptr<SensorBank> sensor_bank(Backend backend, std::span<const gp::Model> models,
                                        const gp::Options& options) {
  return sensor_bank(backend, gp::Models(models), options);
}

std::unique_ptr<SensorBank> sensor_bank(Backend backend, const gp::Models& models,
                                        const gp::Options& options) {
  return on_backend(backend, [&]<class Exec>(const Exec& exec) -> std::unique_ptr<SensorBank> {
    return std::make_unique<BankOn<Exec>>(exec, backend.schedule,
                                          gp::Bank<Exec>(exec, models, options));
  });
}

std::unique_ptr<SensorBank> sensor_bank(Backend backend, const gp::BankState& state) {
  return on_backend(backend, [&]<class Exec>(const Exec& exec) -> std::unique_ptr<SensorBank> {
    Call call(exec, backend.schedule);
    auto bank = std::make_unique<BankOn<Exec>>(exec, backend.schedule,
                                               gp::Bank<Exec>(exec, state, call.workspace()));
    call.finish();
    return bank;
  });
}

}  // namespace isokern::runtime
