#pragma once

// The host's account of a bank: how many readings each sensor holds and where they lie in the one
// array, the arena, that holds them all. Counts follow from the calls alone, so they include
// missing readings, which only the device sees. The host asks it only before it takes more memory.

#include <cstdint>
#include <isokern/gp/model.hpp>
#include <span>
#include <vector>

namespace isokern::gp::detail {

/// The most sensors of a bank, and the most items of a call.
inline constexpr std::int64_t max_items = 0x7fffffff;

/// One sensor's items in a call: `count` items from position `first` of the call's order.
struct Run {
  std::int32_t sensor;
  std::int32_t count;
  std::int32_t first;
  std::int32_t missing = 0;  ///< How many of them the host knows to be missing.
};

/// A sensor's new place in the arena.
struct Move {
  std::int64_t offset;
  std::int32_t sensor;
  std::int32_t capacity;
};

/// What the device must do before a call's own work.
struct Relocation {
  std::vector<Move> moves;
  std::int64_t new_arena = -1;  ///< The doubles of an arena that replaces the old one, if not -1.
};

/// One reading each for `count` different sensors that all have room. It is a bank's usual call,
/// and for short series the host's work on it sets the pace, so it is planned in one pass.
struct Step {
  std::vector<std::int32_t> sensors;  ///< Empty if they count up from `first_sensor`.
  std::int32_t first_sensor = 0;
  std::int32_t count = 0;
};

/// Either a step or runs.
struct AppendPlan {
  Step step;
  std::vector<Run> runs;
  std::vector<std::int32_t> order;  ///< Items grouped by sensor; empty if they already are.
  Relocation relocation;
  int longest = 0;     ///< No dense sensor of these will reach more rows.
  int most_added = 0;  ///< The largest run.
};

/// Planning changes nothing that lasts, so a call can still fail for lack of memory before it
/// commits.
class ArenaPlanner {
 public:
  /// `states` has those of each sensor's filter, or 0 for the dense form.
  ArenaPlanner(std::vector<std::uint8_t> states, const Options& options);

  /// Null if the readings may not fit the present arena, or the limit of a sensor. A plan is valid
  /// until the next one is made.
  const AppendPlan* plan_append(std::span<const std::int64_t> sensors);
  /// The same for `each` readings of every sensor, one sensor after another.
  const AppendPlan* plan_append_to_all(std::int64_t each);
  /// After that null: the same, given the call's `values` and the `fits` that tell what each sensor
  /// really holds.
  const AppendPlan* discount_missing(std::span<const double> values, std::span<const Fit> fits);
  /// After either null: the plan in a new arena.
  const AppendPlan& plan_growth();
  /// The sensors whose windows may slide. Each has the capacity of a window and one reading.
  [[nodiscard]] std::vector<std::int32_t> sliding(const AppendPlan& plan) const;
  void commit(const AppendPlan& plan);

  /// A place for every sensor in a new arena, as if `emptied` held nothing; or no moves, if the
  /// present arena would be within its bounds.
  [[nodiscard]] Relocation plan_clear(std::span<const std::int64_t> emptied) const;
  void commit(const Relocation& relocation);
  void commit_clear(std::span<const std::int64_t> emptied);

  /// Throws InvalidArgument if one of `sensors` does not exist.
  void check_sensors(std::span<const std::int64_t> sensors) const;

  /// The sensor holds no more readings than this.
  [[nodiscard]] int most_readings(std::int64_t sensor) const { return entries_[sensor].readings; }
  [[nodiscard]] int states(std::int64_t sensor) const { return states_[sensor]; }
  /// The numbers of the sensor's place, if that has room for `capacity` readings.
  [[nodiscard]] std::int64_t doubles(std::int64_t sensor, std::int64_t capacity) const;

  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(entries_.size()); }

 private:
  struct Entry {
    std::int32_t readings = 0;
    std::int32_t capacity = 0;
  };

  // These return the most readings that a sensor of the step holds, or -1 if it is no such step.
  int plan_consecutive_step(std::span<const std::int64_t> sensors);
  int plan_scattered_step(std::span<const std::int64_t> sensors);

  /// For a step of `count` sensors, none of which holds more than `held` readings.
  const AppendPlan* step_of(std::int64_t count, int held);
  /// Places the runs of the plan, and returns whether they fit the present arena and the limit.
  bool place_runs();
  void group(std::span<const std::int64_t> sensors);
  void group_scattered(std::span<const std::int64_t> sensors);
  [[nodiscard]] std::int64_t rows_reached(const Run& run) const;
  [[nodiscard]] std::int64_t most_rows(std::int64_t sensor) const;
  [[nodiscard]] std::int32_t capacity_for(std::int64_t sensor, std::int64_t rows) const;
  [[nodiscard]] std::vector<std::int64_t> rows_held() const;
  [[nodiscard]] Relocation repack(const std::vector<std::int64_t>& rows) const;

  Options options_;
  std::vector<std::uint8_t> states_;
  std::vector<Entry> entries_;
  std::int64_t arena_ = 0;
  std::int64_t used_ = 0;  ///< The arena is free from here on.
  AppendPlan plan_;
  /// The last call that named each sensor. If the count wraps, a step is merely planned as runs.
  std::vector<std::uint32_t> named_in_;
  std::uint32_t calls_ = 0;
  std::vector<std::int32_t> run_of_;  ///< For each sensor; -1 between calls.
};

}  // namespace isokern::gp::detail
