#pragma once

// What a Bank holds, and the order of planning and kernels in each of its calls.

#include <algorithm>
#include <isokern/core/confirm.hpp>
#include <isokern/core/error.hpp>
#include <isokern/core/workspace.hpp>
#include <isokern/gp/state.hpp>
#include <span>
#include <vector>

#include "arena_planner.hpp"
#include "backup.hpp"
#include "dense/launches.hpp"
#include "filter/launches.hpp"
#include "query_plan.hpp"
#include "saving.hpp"
#include "schedule.hpp"
#include "sensor_setup.hpp"
#include "upkeep.hpp"

namespace isokern::gp::detail {

template <class Exec>
class Engine {
 public:
  using Sensors = std::span<const std::int64_t>;

  Engine(const Exec& exec, Models models, const Options& options)
      : models_(std::move(models)), options_(options), planner_({}, {}), last_exec_(exec) {
    const core::Region region("isokern::gp::bank");
    const SensorSetup setup(models_, options);
    planner_ = ArenaPlanner(setup.states(), options);
    filters_ = setup.filters();
    has_dense_ = std::erase(filters_, FilterKind::none) != 0;
    if (const std::vector<Terms> terms = setup.terms(); !terms.empty()) {
      terms_ = allocate<Terms>(exec, "isokern::gp::bank::terms", terms.size());
      core::upload(exec, terms, terms_);
    }
    std::vector<Sensor> sensors = setup.sensors(terms_.data());
    const Relocation places = planner_.plan_clear({});
    for (const Move& move : places.moves) {
      sensors[move.sensor].offset = move.offset;
      sensors[move.sensor].capacity = move.capacity;
    }
    sensors_ = allocate<Sensor>(exec, "isokern::gp::bank::sensors", sensors.size());
    core::upload(exec, sensors, sensors_);
    any_missing_ = allocate<std::uint32_t>(exec, "isokern::gp::bank::any_missing", 1);
    core::fill_zero(exec, any_missing_);
    arena_ = arena_for(exec, places);
    planner_.commit(places);
  }

  void append(const Exec& exec, const Owners& owners, Array<const double, Exec> inputs,
              Array<const double, Exec> values, Array<const double, Exec> noise,
              Array<Prediction, Exec> forecasts, Workspace<Exec>& workspace,
              const Confirm& confirm = {}) {
    const core::Region region("isokern::gp::append");
    const ItemInputs at = inputs_of(owners, inputs);
    const std::size_t items = count(owners);
    core::require_size("values", values.size(), items);
    if (noise.size() != 0) {
      core::require(options_.own_noise,
                    "readings have a noise, but the bank was made without own_noise");
      core::require_size("noise", noise.size(), items);
    }
    if (forecasts.size() != 0) core::require_size("forecasts", forecasts.size(), items);
    last_exec_ = exec;
    const AppendPlan& plan = plan_append(exec, owners, values, workspace);
    relocate(exec, plan.relocation, arena_for(exec, plan.relocation), workspace);

    core::WorkspaceScope<Exec> scope(exec, workspace);
    const auto copy_of = [&](const auto& list) {
      return list.empty() ? nullptr : scope.take_copy(list).data();
    };
    const Arrivals arrivals{copy_of(plan.runs),
                            copy_of(plan.step.sensors),
                            plan.step.first_sensor,
                            copy_of(plan.order),
                            at,
                            values.data(),
                            noise.size() != 0 ? noise.data() : nullptr,
                            forecasts.size() != 0 ? forecasts.data() : nullptr,
                            any_missing_.data()};
    if (confirm) {
      add_unless_refused(exec, plan, arrivals, confirm, scope);
    } else {
      add(plan, arrivals, window(), scope);
    }
    planner_.commit(plan);
  }

  /// `Answer` is a Prediction, or a double for the mean alone.
  template <class Answer>
  void predict(const Exec& exec, const Owners& owners, Array<const double, Exec> inputs,
               Array<Answer, Exec> answers, Workspace<Exec>& workspace) const {
    constexpr bool means_alone = std::is_same_v<Answer, double>;
    const core::Region region("isokern::gp::predict");
    Queries queries{nullptr, static_cast<int>(owners.each), inputs_of(owners, inputs), {}, {}};
    core::require_size(means_alone ? "means" : "predictions", answers.size(), count(owners));
    if constexpr (means_alone) {
      queries.means = answers.data();
    } else {
      queries.predictions = answers.data();
    }
    const QueryPlan plan = plan_queries(planner_, owners, !filters_.empty(), means_alone);
    core::WorkspaceScope<Exec> scope(exec, workspace);
    if (!owners.all) queries.sensors = scope.take_copy(owners.sensors).data();
    if (!plan.asked.empty()) {
      queries.asked = scope.take_copy(plan.asked).data();
      queries.place_in_asked = scope.template take<std::int32_t>(size()).data();
      queries.room = scope.template take<double>(plan.room).data();
      core::for_each("isokern::gp::predict::index", exec, std::ssize(plan.asked),
                     IndexAsked{queries});
    }
    filtered(exec).predict(queries, count(owners), std::ssize(plan.asked));
    if (has_dense_) dense(scope).predict(planner_, owners, plan, queries, count(owners));
  }

  [[nodiscard]] BankState state(const Exec& exec, Workspace<Exec>& workspace) const {
    const core::Region region("isokern::gp::state");
    BankState state{models_, options_};
    core::WorkspaceScope<Exec> scope(exec, workspace);
    save_sensors(store(), to_host(exec, sensors_), state, scope);
    return state;
  }

  /// For a new bank with the models and options of a valid `state`.
  void restore(const Exec& exec, const BankState& state, Workspace<Exec>& workspace) {
    const core::Region region("isokern::gp::restore");
    std::vector<std::int64_t> sensors;
    sensors.reserve(state.values.size());
    for (std::int64_t s = 0; s < size(); ++s) sensors.insert(sensors.end(), state.readings(s), s);
    core::WorkspaceScope<Exec> scope(exec, workspace);
    const auto inputs = scope.take_copy(state.inputs);
    const auto values = scope.take_copy(state.values);
    append(exec, {sensors}, inputs, values, scope.take_copy(state.noise), {}, workspace);
    if (state.factors.empty()) return;
    restore_factors(store(), state, plan_queries(planner_, {{}, true, 1}, false, false).longest,
                    scope);
  }

  void summarize(const Exec& exec, const StridedArray<Fit, Exec>& fits) const {
    core::require_size("fits", fits.size(), sensors_.size());
    core::for_each("isokern::gp::summarize::fits", exec, planner_.size(),
                   Summarize{sensors_.data(), fits});
  }

  void clear(const Exec& exec, Sensors sensors, Workspace<Exec>& workspace,
             const Confirm& confirm = {}) {
    const core::Region region("isokern::gp::clear");
    last_exec_ = exec;
    const Relocation shrinking = planner_.plan_clear(sensors);
    const auto arena = arena_for(exec, shrinking);
    std::vector<std::int64_t> distinct(sensors.begin(), sensors.end());
    std::ranges::sort(distinct);
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    core::WorkspaceScope<Exec> scope(exec, workspace);
    const Clear job{sensors_.data(), scope.take_copy(distinct).data()};
    if (confirm) confirm();
    core::for_each("isokern::gp::clear::sensors", exec, std::ssize(distinct), job);
    planner_.commit_clear(distinct);
    relocate(exec, shrinking, arena, workspace);
  }

  [[nodiscard]] int dimensions() const { return options_.dimensions; }
  [[nodiscard]] std::int64_t size() const { return planner_.size(); }
  [[nodiscard]] std::int64_t readings(std::int64_t sensor) const {
    planner_.check_sensors({&sensor, 1});
    return core::read(last_exec_, sensors_, sensor).progress.readings;
  }
  [[nodiscard]] std::size_t bytes() const { return arena_.size() * sizeof(double); }

 private:
  [[nodiscard]] Store store() const {
    return {sensors_.data(), arena_.data(), options_.dimensions, options_.stored_dimensions() + 1,
            options_.window > 0};
  }

  [[nodiscard]] FilterLaunches<Exec> filtered(const Exec& exec) const {
    return {exec, store(), filters_};
  }

  [[nodiscard]] DenseLaunches<Exec> dense(core::WorkspaceScope<Exec>& scope) const {
    return {scope, store()};
  }

  /// No sensor without a window reaches it.
  [[nodiscard]] int window() const {
    return static_cast<int>(options_.window > 0 ? options_.window : max_filtered_readings);
  }

  [[nodiscard]] std::int64_t count(const Owners& owners) const {
    return owners.all ? size() * owners.each : std::ssize(owners.sensors);
  }

  [[nodiscard]] ItemInputs inputs_of(const Owners& owners,
                                     const Array<const double, Exec>& inputs) const {
    core::require(owners.each >= 0 && owners.each <= max_items && count(owners) <= max_items,
                  "a call must have from 0 to ", max_items, " items");
    const int dimensions = options_.dimensions;
    const bool shared = owners.all && std::ssize(inputs) == owners.each * dimensions;
    if (!shared) core::require_size("inputs", inputs.size(), count(owners) * dimensions);
    return {inputs.data(), dimensions, shared && size() > 1 ? static_cast<int>(owners.each) : 0};
  }

  const AppendPlan& plan_append(const Exec& exec, const Owners& owners,
                                const Array<const double, Exec>& values,
                                Workspace<Exec>& workspace) {
    if (const AppendPlan* plan = owners.all ? planner_.plan_append_to_all(owners.each)
                                            : planner_.plan_append(owners.sensors)) {
      return *plan;
    }
    core::for_each("isokern::gp::append::find_missing", exec, values.size(),
                   FindMissing{values.data(), any_missing_.data()});
    if (core::read(exec, any_missing_, 0) == 0) return planner_.plan_growth();
    core::WorkspaceScope<Exec> scope(exec, workspace);
    const auto fits = scope.template take_zeroed<Fit>(sensors_.size());
    summarize(exec, fits);
    const AppendPlan* plan = planner_.discount_missing(to_host(exec, values), to_host(exec, fits));
    return plan != nullptr ? *plan : planner_.plan_growth();
  }

  void add(const AppendPlan& plan, const Arrivals& arrivals, int window,
           core::WorkspaceScope<Exec>& scope) {
    const std::size_t runs = plan.runs.size() + plan.step.count;
    filtered(scope.exec()).append(arrivals, runs, window);
    if (has_dense_) dense(scope).append(plan, arrivals, runs, window);
  }

  void add_unless_refused(const Exec& exec, const AppendPlan& plan, const Arrivals& arrivals,
                          const Confirm& confirm, core::WorkspaceScope<Exec>& scope) {
    const std::int64_t runs = std::ssize(plan.runs) + plan.step.count;
    const std::vector<std::int32_t> sliding = planner_.sliding(plan);
    const bool slides_later = options_.window > 0 && plan.most_added == 1;
    const std::size_t copied = slides_later ? 0 : sliding.size();
    std::int64_t slot_size = 0;
    for (std::size_t k = 0; k < copied; ++k)
      slot_size = std::max(slot_size, planner_.doubles(sliding[k], options_.window + 1));
    const std::int32_t* sliders = scope.take_copy(sliding).data();
    Progress* progress = scope.template take<Progress>(runs).data();
    double* slots = scope.template take<double>(copied * slot_size).data();
    const auto copy = [&](Copy way) {
      core::for_each("isokern::gp::append::copy_progress", exec, runs,
                     CopyProgress{sensors_.data(), arrivals, progress, way});
      launch_items<4>("isokern::gp::append::copy_slots", copied, std::min(window(), copying_rows),
                      CopySlot{store(), sliders, slots, slot_size, way}, scope);
    };
    copy(Copy::save);
    add(plan, arrivals, slides_later ? window() + 1 : window(), scope);
    try {
      confirm();
    } catch (...) {
      filtered(exec).undo(arrivals, runs, progress);
      copy(Copy::restore);
      throw;
    }
    if (!slides_later) return;
    filtered(exec).slide(sliders, std::ssize(sliding), window());
    if (has_dense_) dense(scope).slide(sliders, sliding.size(), plan.longest, window());
  }

  [[nodiscard]] Array<double, Exec> arena_for(const Exec& exec,
                                              const Relocation& relocation) const {
    if (relocation.new_arena < 0) return arena_;
    return allocate<double>(exec, "isokern::gp::bank::arena", relocation.new_arena);
  }

  void relocate(const Exec& exec, const Relocation& relocation, const Array<double, Exec>& arena,
                Workspace<Exec>& workspace) {
    if (relocation.moves.empty()) return;
    int longest = 0;
    for (const Move& move : relocation.moves) longest = std::max(longest, move.capacity);
    core::WorkspaceScope<Exec> scope(exec, workspace);
    const Relocate job{store(), scope.take_copy(relocation.moves).data(), arena.data()};
    launch_items<4>("isokern::gp::bank::relocate", relocation.moves.size(),
                    std::min(longest, most_scratch_rows), job, scope);
    if (relocation.new_arena >= 0) core::fence("isokern::gp::bank::replace_arena", exec);
    arena_ = arena;
    planner_.commit(relocation);
  }

  Models models_;
  Options options_;
  ArenaPlanner planner_;
  Exec last_exec_;                   ///< That of the last change.
  std::vector<FilterKind> filters_;  ///< Those that some sensor has.
  bool has_dense_ = false;
  Array<Terms, Exec> terms_;
  Array<Sensor, Exec> sensors_;
  Array<double, Exec> arena_;
  /// Whether a reading has been missing, so that the planner may count too many.
  Array<std::uint32_t, Exec> any_missing_;
};

}  // namespace isokern::gp::detail
