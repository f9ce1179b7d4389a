#include <isokern/core/detail/packing.hpp>
#include <isokern/gp/bank.hpp>

#include "engine.hpp"

namespace isokern::gp {

namespace {

namespace core = isokern::detail;

template <class Inputs, class Exec>
Array<const double, Exec> packed_inputs(const Inputs& inputs, int dimensions,
                                        core::WorkspaceScope<Exec>& scope) {
  core::require(inputs.rank == 1 || inputs.extents[1] == dimensions, "inputs.extent(1) is ",
                inputs.extents[1], ", expected the bank's dimensions, ", dimensions);
  return core::packed<double>(inputs, scope);
}

}  // namespace

template <class Exec>
Bank<Exec>::Bank(const Exec& exec, std::span<const Model> models, const Options& options)
    : engine_(std::make_unique<detail::Engine<Exec>>(exec, models, options)) {}

template <class Exec>
Bank<Exec>::Bank(Bank&&) noexcept = default;
template <class Exec>
Bank<Exec>& Bank<Exec>::operator=(Bank&&) noexcept = default;
template <class Exec>
Bank<Exec>::~Bank() = default;

template <class Exec>
void Bank<Exec>::append(const Exec& exec, Sensors sensors, const Inputs& inputs,
                        const Values& values, Workspace<Exec>& workspace) {
  core::WorkspaceScope<Exec> scope(exec, workspace);
  engine_->append(exec, sensors.on_host(exec), packed_inputs(inputs, engine_->dimensions(), scope),
                  core::packed(values, scope), {}, std::nullopt, workspace);
}

template <class Exec>
void Bank<Exec>::append(const Exec& exec, Sensors sensors, const Inputs& inputs,
                        const Values& values, const Predictions& forecasts,
                        Workspace<Exec>& workspace, const Confirm& confirm) {
  append(exec, std::move(sensors), inputs, values, Values(), forecasts, workspace, confirm);
}

template <class Exec>
void Bank<Exec>::append(const Exec& exec, Sensors sensors, const Inputs& inputs,
                        const Values& values, const Values& noise, const Predictions& forecasts,
                        Workspace<Exec>& workspace, const Confirm& confirm) {
  core::WorkspaceScope<Exec> scope(exec, workspace);
  const core::PackedOutput<Prediction, Exec> output(forecasts, scope);
  const auto hand_over = [&] {
    output.copy_back();
    confirm();
  };
  engine_->append(exec, sensors.on_host(exec), packed_inputs(inputs, engine_->dimensions(), scope),
                  core::packed(values, scope), core::packed(noise, scope), output.array(),
                  workspace, confirm ? Confirm(hand_over) : Confirm());
  if (!confirm) output.copy_back();
}

template <class Exec>
void Bank<Exec>::predict(const Exec& exec, Sensors sensors, const Inputs& inputs,
                         const Predictions& predictions, Workspace<Exec>& workspace) const {
  core::WorkspaceScope<Exec> scope(exec, workspace);
  const core::PackedOutput<Prediction, Exec> output(predictions, scope);
  engine_->predict(exec, sensors.on_host(exec), packed_inputs(inputs, engine_->dimensions(), scope),
                   output.array(), workspace);
  output.copy_back();
}

template <class Exec>
void Bank<Exec>::summarize(const Exec& exec, const StridedArray<Fit, Exec>& fits) const {
  engine_->summarize(exec, fits);
}

template <class Exec>
void Bank<Exec>::clear(const Exec& exec, Sensors sensors, Workspace<Exec>& workspace,
                       const Confirm& confirm) {
  engine_->clear(exec, sensors.on_host(exec), workspace, confirm);
}

template <class Exec>
std::int64_t Bank<Exec>::size() const {
  return engine_->size();
}

template <class Exec>
std::int64_t Bank<Exec>::readings(std::int64_t sensor) const {
  return engine_->readings(sensor);
}

template <class Exec>
std::size_t Bank<Exec>::bytes() const {
  return engine_->bytes();
}

#define ISOKERN_INSTANTIATE(Exec) template class Bank<Exec>;
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::gp
