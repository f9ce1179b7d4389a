#include "query_plan.hpp"

#include <algorithm>
#include <limits>

namespace isokern::gp::detail {
namespace {

/// Calls `visit(sensor, first, count)` for each stretch of items with one sensor.
template <class Visit>
void for_each_stretch(const ArenaPlanner& planner, const Owners& owners, const Visit& visit) {
  for (std::int64_t s = 0; owners.all && owners.each > 0 && s < planner.size(); ++s) {
    visit(s, s * owners.each, owners.each);
  }
  const auto& sensors = owners.sensors;
  for (std::int64_t first = 0, end = 0; first < std::ssize(sensors); first = end) {
    while (end < std::ssize(sensors) && sensors[end] == sensors[first]) ++end;
    visit(sensors[first], first, end - first);
  }
}

}  // namespace

QueryPlan plan_queries(const ArenaPlanner& planner, const Owners& owners, bool has_filters,
                       bool means_alone) {
  planner.check_sensors(owners.sensors);
  QueryPlan plan;
  if (!has_filters && !means_alone && !owners.all) {
    for (const std::int64_t sensor : owners.sensors)
      plan.longest = std::max(plan.longest, planner.most_readings(sensor));
    return plan;
  }
  std::vector<bool> is_asked(planner.size());
  for_each_stretch(planner, owners, [&](std::int64_t sensor, std::int64_t, std::int64_t) {
    const int states = planner.states(sensor);
    const int readings = planner.most_readings(sensor);
    if (states == 0) plan.longest = std::max(plan.longest, readings);
    if (is_asked[sensor] || (states == 0 && !means_alone)) return;
    is_asked[sensor] = true;
    plan.asked.push_back(
        {plan.room, static_cast<std::int32_t>(sensor), std::numeric_limits<std::int32_t>::max()});
    plan.room += states == 0
                     ? readings
                     : std::int64_t{core::ceil_div(readings, filter_block)} * belief_size(states);
  });
  return plan;
}

std::vector<Run> query_blocks(const ArenaPlanner& planner, const Owners& owners, int most) {
  std::vector<Run> blocks;
  for_each_stretch(
      planner, owners, [&](std::int64_t sensor, std::int64_t first, std::int64_t count) {
        for (std::int64_t done = 0; planner.states(sensor) == 0 && done < count; done += most) {
          blocks.push_back({static_cast<std::int32_t>(sensor),
                            static_cast<std::int32_t>(std::min<std::int64_t>(most, count - done)),
                            static_cast<std::int32_t>(first + done)});
        }
      });
  return blocks;
}

}  // namespace isokern::gp::detail
