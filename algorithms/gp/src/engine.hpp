#pragma once

// A Bank's state and launches.

#include <algorithm>
#include <isokern/core/confirm.hpp>
#include <isokern/core/error.hpp>
#include <isokern/core/workspace.hpp>
#include <optional>
#include <span>
#include <vector>

#include "arena_planner.hpp"
#include "backup.hpp"
#include "gpu/thread_group.hpp"
#include "kernels.hpp"

namespace isokern::gp::detail {

template <class Exec>
class Engine {
 public:
  using Sensors = std::span<const std::int64_t>;

  Engine(const Exec& exec, std::span<const Model> models, const Options& options)
      : options_(options), planner_(models, options), last_exec_(exec) {
    const core::Region region("isokern::gp::bank");
    const Relocation places = planner_.plan_clear({});
    std::vector<Sensor> sensors(models.size());
    for (std::size_t i = 0; i < models.size(); ++i) sensors[i].prior = make_prior(models[i]);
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

  void append(const Exec& exec, Sensors sensors, Array<const double, Exec> inputs,
              Array<const double, Exec> values, Array<const double, Exec> noise,
              std::optional<Array<Prediction, Exec>> forecasts, Workspace<Exec>& workspace,
              const Confirm& confirm = {}) {
    const core::Region region("isokern::gp::append");
    core::require_size("inputs", inputs.size(), sensors.size() * options_.dimensions);
    core::require_size("values", values.size(), sensors.size());
    if (noise.size() != 0) {
      core::require(options_.own_noise,
                    "readings have a noise, but the bank was made without own_noise");
      core::require_size("noise", noise.size(), sensors.size());
    }
    if (forecasts) core::require_size("forecasts", forecasts->size(), sensors.size());
    last_exec_ = exec;
    const AppendPlan& plan = plan_append(exec, sensors, values, workspace);
    relocate(exec, plan.relocation, arena_for(exec, plan.relocation), workspace);

    core::WorkspaceScope<Exec> scope(exec, workspace);
    const auto copy_of = [&](const auto& list) {
      return list.empty() ? nullptr : scope.take_copy(list).data();
    };
    const Arrivals arrivals{copy_of(plan.runs),
                            copy_of(plan.step.sensors),
                            plan.step.first_sensor,
                            copy_of(plan.order),
                            inputs.data(),
                            values.data(),
                            noise.size() != 0 ? noise.data() : nullptr,
                            forecasts ? forecasts->data() : nullptr,
                            any_missing_.data()};
    if (confirm) {
      add_unless_refused(exec, plan, arrivals, confirm, scope);
    } else {
      add(plan, arrivals, window(), scope);
    }
    planner_.commit(plan);
  }

  void predict(const Exec& exec, Sensors sensors, Array<const double, Exec> inputs,
               Array<Prediction, Exec> predictions, Workspace<Exec>& workspace) const {
    const core::Region region("isokern::gp::predict");
    core::require_size("inputs", inputs.size(), sensors.size() * options_.dimensions);
    core::require_size("predictions", predictions.size(), sensors.size());
    const int longest = planner_.longest(sensors);
    core::WorkspaceScope<Exec> scope(exec, workspace);
    const Predict job{store(), scope.take_copy(sensors).data(), inputs.data(), predictions.data()};
    launch<3>("isokern::gp::predict::rows", sensors.size(), longest, job, scope);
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
  static constexpr bool gpu = core::is_gpu<Exec>;

  [[nodiscard]] Store store() const {
    return {sensors_.data(), arena_.data(), options_.dimensions, options_.stored_dimensions() + 1};
  }

  [[nodiscard]] int window() const {
    return static_cast<int>(options_.window > 0 ? options_.window : max_readings);
  }

  const AppendPlan& plan_append(const Exec& exec, Sensors sensors,
                                const Array<const double, Exec>& values,
                                Workspace<Exec>& workspace) {
    if (const AppendPlan* plan = planner_.plan_append(sensors)) return *plan;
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
    const bool tuned = core::has_tuned_schedule<Exec> && scope.schedule() == Schedule::tuned;
    if constexpr (gpu && core::has_tuned_schedule<Exec>) {
      if (tuned && runs != 0 && plan.most_added < min_block_rows) {
        return for_each_item_in_groups<3, 2>("isokern::gp::append::rows", static_cast<int>(runs),
                                             plan.longest, Append<false>{store(), arrivals, window},
                                             scope);
      }
    }
    launch<2, 32>("isokern::gp::append::blocks", runs, plan.longest,
                  Append<true>{store(), arrivals, window, tuned}, scope);
  }

  void add_unless_refused(const Exec& exec, const AppendPlan& plan, const Arrivals& arrivals,
                          const Confirm& confirm, core::WorkspaceScope<Exec>& scope) {
    const std::int64_t runs = std::ssize(plan.runs) + plan.step.count;
    const std::vector<std::int32_t> sliding = planner_.sliding(plan);
    const bool slides_later = options_.window > 0 && plan.most_added == 1;
    const std::size_t copied = slides_later ? 0 : sliding.size();
    const std::int64_t slot_size = sensor_bytes(options_.window + 1, options_.stored_dimensions()) /
                                   std::int64_t{sizeof(double)};
    const std::int32_t* sliders = scope.take_copy(sliding).data();
    Progress* progress = scope.template take<Progress>(runs).data();
    double* slots = scope.template take<double>(copied * slot_size).data();
    const auto copy = [&](Copy way) {
      core::for_each("isokern::gp::append::copy_progress", exec, runs,
                     CopyProgress{sensors_.data(), arrivals, progress, way});
      launch<4>("isokern::gp::append::copy_slots", copied, plan.longest,
                CopySlot{store(), sliders, slots, slot_size, way}, scope);
    };
    copy(Copy::save);
    add(plan, arrivals, slides_later ? window() + 1 : window(), scope);
    try {
      confirm();
    } catch (...) {
      copy(Copy::restore);
      throw;
    }
    if (!slides_later) return;
    launch<3>("isokern::gp::append::slide", sliding.size(), plan.longest,
              Slide{store(), sliders, window()}, scope);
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
    launch<4>("isokern::gp::bank::relocate", relocation.moves.size(), longest, job, scope);
    if (relocation.new_arena >= 0) core::fence("isokern::gp::bank::replace_arena", exec);
    arena_ = arena;
    planner_.commit(relocation);
  }

  /// Calls `job(team, item, buffer)` for each of `count` items of up to `rows` rows. The two
  /// numbers are those of for_each_item_in_groups.
  template <int Resident, int LeastGroup = 2, class Job>
  static void launch(const char* label, std::size_t count, int rows, const Job& job,
                     core::WorkspaceScope<Exec>& scope) {
    if (count == 0) return;
    const auto items = static_cast<int>(count);
    if constexpr (gpu && core::has_tuned_schedule<Exec>) {
      if (scope.schedule() == Schedule::tuned)
        return for_each_item_in_groups<Resident, LeastGroup>(label, items, rows, job, scope);
    }
    for_each_item(label, items, rows, job, scope);
  }

  Options options_;
  ArenaPlanner planner_;
  Exec last_exec_;  ///< That of the last change.
  Array<Sensor, Exec> sensors_;
  Array<double, Exec> arena_;
  /// Whether a reading has been missing, so that the planner may count too many.
  Array<std::uint32_t, Exec> any_missing_;
};

}  // namespace isokern::gp::detail
