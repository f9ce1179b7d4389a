#include <isokern/core/detail/packing.hpp>
#include <isokern/gp/bank.hpp>
#include <numeric>

#include "engine.hpp"

namespace isokern::gp {

namespace {

namespace core = isokern::detail;

/// The numbers of a View of rank 1, or of rank 2 row after row. A row must have `width` of them.
template <class Argument, class Exec>
Array<const double, Exec> packed_rows(const char* name, const Argument& rows, std::int64_t width,
                                      core::WorkspaceScope<Exec>& scope) {
  core::require(rows.rank == 1 || rows.extents[1] == width, name, ".extent(1) is ", rows.extents[1],
                ", expected ", width);
  return core::packed<double>(rows, scope);
}

/// Without EverySensor, the items of a call are one column.
template <class Exec>
std::int64_t items_a_row(const SensorList<Exec>& sensors) {
  return sensors.every() ? sensors.every()->items : 1;
}

template <class Inputs, class Exec>
Array<const double, Exec> packed_inputs(const SensorList<Exec>& sensors, const Inputs& inputs,
                                        int dimensions, core::WorkspaceScope<Exec>& scope) {
  const bool is_table = dimensions == 1 && inputs.extents[1] == items_a_row(sensors);
  core::require(inputs.rank == 1 || is_table || inputs.extents[1] == dimensions,
                "inputs.extent(1) is ", inputs.extents[1], ", expected the bank's dimensions, ",
                dimensions);
  return packed_rows("inputs", inputs, inputs.extents[1], scope);
}

template <class Exec>
detail::Owners owners_of(const Exec& exec, SensorList<Exec>& sensors) {
  if (sensors.every()) return {{}, true, sensors.every()->items};
  return {sensors.on_host(exec)};
}

/// `Answer` is a Prediction, or a double for the mean alone.
template <class Answer, class Exec>
void answer(const detail::Engine<Exec>& engine, const Exec& exec, SensorList<Exec>& sensors,
            const typename Bank<Exec>::Inputs& inputs, const StridedArray<Answer, Exec>& answers,
            Workspace<Exec>& workspace) {
  core::WorkspaceScope<Exec> scope(exec, workspace);
  const core::PackedOutput<Answer, Exec> output(answers, scope);
  engine.predict(exec, owners_of(exec, sensors),
                 packed_inputs(sensors, inputs, engine.dimensions(), scope), output.array(),
                 workspace);
  output.copy_back();
}

Models checked_models(const BankState& state) {
  const core::DefaultFloatingPoint mode;
  state.validate();
  return state.models;
}

}  // namespace

template <class Exec>
Bank<Exec>::Bank(const Exec& exec, std::span<const Model> models, const Options& options)
    : Bank(exec, Models(models), options) {}

template <class Exec>
Bank<Exec>::Bank(const Exec& exec, Models models, const Options& options)
    : engine_(std::make_unique<detail::Engine<Exec>>(exec, std::move(models), options)) {}

template <class Exec>
Bank<Exec>::Bank(const Exec& exec, const BankState& state, Workspace<Exec>& workspace)
    : Bank(exec, checked_models(state), state.options) {
  engine_->restore(exec, state, workspace);
}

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
  engine_->append(exec, owners_of(exec, sensors),
                  packed_inputs(sensors, inputs, engine_->dimensions(), scope),
                  packed_rows("values", values, items_a_row(sensors), scope), {}, {}, workspace);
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
  engine_->append(exec, owners_of(exec, sensors),
                  packed_inputs(sensors, inputs, engine_->dimensions(), scope),
                  packed_rows("values", values, items_a_row(sensors), scope),
                  packed_rows("noise", noise, items_a_row(sensors), scope), output.array(),
                  workspace, confirm ? Confirm(hand_over) : Confirm());
  if (!confirm) output.copy_back();
}

template <class Exec>
void Bank<Exec>::predict(const Exec& exec, Sensors sensors, const Inputs& inputs,
                         const Predictions& predictions, Workspace<Exec>& workspace) const {
  answer<Prediction>(*engine_, exec, sensors, inputs, predictions, workspace);
}

template <class Exec>
void Bank<Exec>::predict_means(const Exec& exec, Sensors sensors, const Inputs& inputs,
                               const StridedArray<double, Exec>& means,
                               Workspace<Exec>& workspace) const {
  answer<double>(*engine_, exec, sensors, inputs, means, workspace);
}

template <class Exec>
BankState Bank<Exec>::state(const Exec& exec, Workspace<Exec>& workspace) const {
  return engine_->state(exec, workspace);
}

template <class Exec>
void Bank<Exec>::summarize(const Exec& exec, const StridedArray<Fit, Exec>& fits) const {
  engine_->summarize(exec, fits);
}

template <class Exec>
void Bank<Exec>::clear(const Exec& exec, Sensors sensors, Workspace<Exec>& workspace,
                       const Confirm& confirm) {
  std::vector<std::int64_t> all(sensors.every() ? size() : 0);
  std::iota(all.begin(), all.end(), 0);
  engine_->clear(exec, sensors.every() ? all : sensors.on_host(exec), workspace, confirm);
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
