#include "arena_planner.hpp"

#include <algorithm>
#include <cmath>
#include <isokern/core/error.hpp>

namespace isokern::gp::detail {
namespace {

using isokern::detail::require;

}  // namespace

ArenaPlanner::ArenaPlanner(std::vector<std::uint8_t> states, const Options& options)
    : options_(options), states_(std::move(states)) {
  if (std::ranges::count(states_, 0) != 0) {
    require(options.window <= max_readings, "window is ", options.window, ", expected 0 (none) to ",
            max_readings, " in the dense form");
    require(options.reserve <= max_readings, "reserve is ", options.reserve, ", expected 0 to ",
            max_readings, " in the dense form");
  }
  // A window takes its new reading in before it lets the oldest go.
  if (options.window > 0 && options.reserve >= options.window) {
    options_.reserve = options.window + 1;
  }
  entries_.resize(states_.size());
  named_in_.resize(states_.size());
  run_of_.resize(states_.size(), -1);
}

void ArenaPlanner::check_sensors(std::span<const std::int64_t> sensors) const {
  require(std::ssize(sensors) <= max_items, "a call of ", sensors.size(), " items has more than ",
          max_items);
  const auto stranger = std::ranges::find_if(sensors, [count = entries_.size()](auto sensor) {
    return static_cast<std::size_t>(sensor) >= count;
  });
  if (stranger == sensors.end()) return;
  require(false, "sensors[", stranger - sensors.begin(), "] is ", *stranger, ", but the bank has ",
          size(), " sensors");
}

void ArenaPlanner::group(std::span<const std::int64_t> sensors) {
  plan_.order.clear();
  plan_.runs.resize(std::min(sensors.size(), entries_.size()));
  const auto items = static_cast<std::int32_t>(sensors.size());
  Run* next = plan_.runs.data();
  for (std::int32_t first = 0, end = 0; first < items; first = end) {
    while (end < items && sensors[end] == sensors[first]) ++end;
    if (end < items && sensors[end] < sensors[first]) return group_scattered(sensors);
    *next++ = {static_cast<std::int32_t>(sensors[first]), end - first, first};
  }
  plan_.runs.resize(next - plan_.runs.data());
}

// A counting sort over the sensors that occur, so its cost does not grow with the bank.
void ArenaPlanner::group_scattered(std::span<const std::int64_t> sensors) {
  auto& runs = plan_.runs;
  runs.clear();
  plan_.order.resize(sensors.size());
  for (const std::int64_t sensor : sensors) {
    if (run_of_[sensor] < 0) {
      run_of_[sensor] = static_cast<std::int32_t>(runs.size());
      runs.push_back({static_cast<std::int32_t>(sensor), 0, 0});
    }
    ++runs[run_of_[sensor]].count;
  }
  std::int32_t end = 0;
  for (Run& run : runs) run.first = end += run.count;
  for (auto item = static_cast<std::int32_t>(sensors.size()); item-- > 0;) {
    plan_.order[--runs[run_of_[sensors[item]]].first] = item;
  }
  for (const Run& run : runs) run_of_[run.sensor] = -1;
}

std::int64_t ArenaPlanner::rows_reached(const Run& run) const {
  const std::int64_t total = std::int64_t{entries_[run.sensor].readings} + run.count - run.missing;
  return options_.window > 0 ? std::min(total, options_.window + 1) : total;
}

std::int64_t ArenaPlanner::most_rows(std::int64_t sensor) const {
  if (options_.window > 0) return options_.window + 1;
  return states_[sensor] != 0 ? max_filtered_readings : max_readings;
}

// A sixth more rows fill 1.37 times the memory, and the arena has a quarter to spare: 1.71 in all.
// Both margins are fixed fractions, so the copying that growth costs is no more than the
// arithmetic.
std::int32_t ArenaPlanner::capacity_for(std::int64_t sensor, std::int64_t rows) const {
  if (rows <= options_.reserve) return static_cast<std::int32_t>(options_.reserve);
  std::int64_t ample = rows + rows / 6;
  if (states_[sensor] != 0)
    ample = std::max(ample, rows + filter_block - 1) / filter_block * filter_block;
  const bool full_window = options_.window > 0 && rows >= options_.window;
  return static_cast<std::int32_t>(full_window ? most_rows(sensor)
                                               : std::min(ample, most_rows(sensor)));
}

std::int64_t ArenaPlanner::doubles(std::int64_t sensor, std::int64_t capacity) const {
  const std::int64_t bytes = states_[sensor] != 0
                                 ? filter_bytes(capacity, states_[sensor], options_)
                                 : sensor_bytes(capacity, options_.stored_dimensions());
  return bytes / static_cast<std::int64_t>(sizeof(double));
}

std::vector<std::int64_t> ArenaPlanner::rows_held() const {
  std::vector<std::int64_t> rows(entries_.size());
  std::ranges::transform(entries_, rows.begin(), &Entry::readings);
  return rows;
}

Relocation ArenaPlanner::repack(const std::vector<std::int64_t>& rows) const {
  Relocation relocation{.moves = {}, .new_arena = 0};
  relocation.moves.reserve(rows.size());
  bool growing = false;
  for (std::int32_t sensor = 0; sensor < size(); ++sensor) {
    const std::int32_t capacity = capacity_for(sensor, rows[sensor]);
    relocation.moves.push_back({relocation.new_arena, sensor, capacity});
    relocation.new_arena += doubles(sensor, capacity);
    growing |= rows[sensor] > options_.reserve;
  }
  if (growing) relocation.new_arena += relocation.new_arena / 4;
  return relocation;
}

// The loop is free of branches, so that it runs on SIMD lanes.
int ArenaPlanner::plan_consecutive_step(std::span<const std::int64_t> sensors) {
  const std::int64_t count = std::ssize(sensors);
  const std::int64_t first = sensors.front();
  if (first < 0 || first > size() - count || sensors.back() != first + count - 1) return -1;
  const Entry* entries = &entries_[first];
  std::int64_t strays = 0;
  std::int32_t least_room = 1;
  std::int32_t most_readings = 0;
  for (std::int64_t k = 0; k < count; ++k) {
    const auto [readings, capacity] = entries[k];
    strays |= sensors[k] ^ (first + k);
    least_room = std::min(least_room, capacity - readings);
    most_readings = std::max(most_readings, readings);
  }
  if (strays != 0 || least_room < 1) return -1;
  plan_.step.sensors.clear();
  plan_.step.first_sensor = static_cast<std::int32_t>(first);
  return most_readings;
}

int ArenaPlanner::plan_scattered_step(std::span<const std::int64_t> sensors) {
  const std::uint32_t call = ++calls_;
  std::int32_t most_readings = 0;
  for (const std::int64_t sensor : sensors) {
    if (sensor < 0 || sensor >= size() || named_in_[sensor] == call) return -1;
    const auto [readings, capacity] = entries_[sensor];
    if (readings == capacity) return -1;
    named_in_[sensor] = call;
    most_readings = std::max(most_readings, readings);
  }
  plan_.step.sensors.assign(sensors.begin(), sensors.end());
  return most_readings;
}

const AppendPlan* ArenaPlanner::plan_append(std::span<const std::int64_t> sensors) {
  int held = sensors.empty() ? -1 : plan_consecutive_step(sensors);
  if (held < 0) held = plan_scattered_step(sensors);
  if (held < 0) {
    check_sensors(sensors);
    group(sensors);
    return place_runs() ? &plan_ : nullptr;
  }
  return step_of(std::ssize(sensors), held);
}

const AppendPlan* ArenaPlanner::plan_append_to_all(std::int64_t each) {
  if (each == 1) {
    std::int32_t least_room = 1;
    std::int32_t most_readings = 0;
    for (const auto [readings, capacity] : entries_) {
      least_room = std::min(least_room, capacity - readings);
      most_readings = std::max(most_readings, readings);
    }
    plan_.step = {};
    if (least_room > 0) return step_of(size(), most_readings);
  }
  plan_.order.clear();
  plan_.runs.resize(each > 0 ? size() : 0);
  const auto count = static_cast<std::int32_t>(each);
  for (std::int32_t s = 0; s < std::ssize(plan_.runs); ++s) plan_.runs[s] = {s, count, s * count};
  return place_runs() ? &plan_ : nullptr;
}

const AppendPlan* ArenaPlanner::step_of(std::int64_t count, int held) {
  plan_.step.count = static_cast<std::int32_t>(count);
  plan_.runs.clear();
  plan_.order.clear();
  plan_.relocation = {};
  plan_.longest = std::min<int>(held, max_readings) + 1;
  plan_.most_added = 1;
  return &plan_;
}

bool ArenaPlanner::place_runs() {
  plan_.step.count = 0;
  plan_.step.sensors.clear();
  std::vector<Move> moves;
  std::int64_t end = used_;
  std::int64_t longest = 0;
  int most_added = 0;
  bool is_allowed = true;
  for (const Run& run : plan_.runs) {
    const std::int64_t rows = rows_reached(run);
    if (states_[run.sensor] == 0) longest = std::max(longest, rows);
    most_added = std::max(most_added, run.count);
    if (rows <= entries_[run.sensor].capacity) continue;
    is_allowed &= rows <= most_rows(run.sensor);
    moves.push_back({end, run.sensor, capacity_for(run.sensor, rows)});
    end += doubles(run.sensor, moves.back().capacity);
  }
  plan_.longest = static_cast<int>(longest);
  plan_.most_added = most_added;
  plan_.relocation = {.moves = std::move(moves)};
  return end <= arena_ && is_allowed;
}

const AppendPlan* ArenaPlanner::discount_missing(std::span<const double> values,
                                                 std::span<const Fit> fits) {
  for (std::size_t s = 0; s < entries_.size(); ++s) entries_[s].readings = fits[s].readings;
  for (Run& run : plan_.runs) {
    for (int position = run.first; position < run.first + run.count; ++position) {
      if (std::isnan(values[plan_.order.empty() ? position : plan_.order[position]])) ++run.missing;
    }
  }
  return place_runs() ? &plan_ : nullptr;
}

const AppendPlan& ArenaPlanner::plan_growth() {
  auto rows = rows_held();
  for (const Run& run : plan_.runs) {
    rows[run.sensor] = rows_reached(run);
    require(rows[run.sensor] <= most_rows(run.sensor), "sensor ", run.sensor, " would hold ",
            rows[run.sensor], " readings, more than ", most_rows(run.sensor),
            "; give the bank a window");
  }
  plan_.relocation = repack(rows);
  return plan_;
}

std::vector<std::int32_t> ArenaPlanner::sliding(const AppendPlan& plan) const {
  std::vector<std::int32_t> sensors;
  if (options_.window == 0) return sensors;
  const auto check = [&](const Run& run) {
    if (rows_reached(run) > options_.window) sensors.push_back(run.sensor);
  };
  const Step& step = plan.step;
  for (std::int32_t k = 0; k < step.count; ++k) {
    check({step.sensors.empty() ? step.first_sensor + k : step.sensors[k], 1, k});
  }
  for (const Run& run : plan.runs) check(run);
  return sensors;
}

Relocation ArenaPlanner::plan_clear(std::span<const std::int64_t> emptied) const {
  check_sensors(emptied);
  auto rows = rows_held();
  for (const std::int64_t sensor : emptied) rows[sensor] = 0;
  std::int64_t needed = 0;
  for (std::int64_t s = 0; s < size(); ++s)
    needed += doubles(s, std::max(rows[s], options_.reserve));
  return arena_ >= needed && arena_ <= 2 * needed ? Relocation{} : repack(rows);
}

void ArenaPlanner::commit(const Relocation& relocation) {
  if (relocation.new_arena >= 0) arena_ = relocation.new_arena;
  for (const Move& move : relocation.moves) {
    entries_[move.sensor].capacity = move.capacity;
    used_ = move.offset + doubles(move.sensor, move.capacity);
  }
}

void ArenaPlanner::commit(const AppendPlan& plan) {
  const auto limit =
      static_cast<std::int32_t>(options_.window > 0 ? options_.window : max_filtered_readings);
  const auto add = [limit](Entry& entry, std::int32_t count) {
    entry = {std::min(entry.readings, limit - count) + count, entry.capacity};
  };
  const Step& step = plan.step;
  if (step.sensors.empty()) {
    for (Entry& entry : std::span(entries_).subspan(step.first_sensor, step.count)) add(entry, 1);
  }
  for (const std::int32_t sensor : step.sensors) add(entries_[sensor], 1);
  for (const Run& run : plan.runs) add(entries_[run.sensor], run.count - run.missing);
}

void ArenaPlanner::commit_clear(std::span<const std::int64_t> emptied) {
  for (const std::int64_t sensor : emptied) entries_[sensor].readings = 0;
}

}  // namespace isokern::gp::detail
