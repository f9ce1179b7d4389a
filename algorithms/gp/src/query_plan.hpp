#pragma once

// The host's work on a call's queries.

#include <span>
#include <vector>

#include "items.hpp"

namespace isokern::gp::detail {

/// Whose the items of a call are.
struct Owners {
  std::span<const std::int64_t> sensors;  ///< Of each item, unless they are `all`.
  bool all = false;
  std::int64_t each = 0;  ///< With `all`, the items of every sensor, one sensor after another.
};

struct QueryPlan {
  /// The sensors that need room: a filter for its Hindsights, and a dense one for means alone.
  std::vector<Asked> asked;
  std::int64_t room = 0;
  int longest = 0;  ///< No dense sensor that is asked holds more readings.
};

/// `has_filters` and `means_alone` spare a call that needs no room the search for it.
QueryPlan plan_queries(const ArenaPlanner& planner, const Owners& owners, bool has_filters,
                       bool means_alone);

/// The queries of dense sensors, in runs of at most `most` neighbours with one sensor.
std::vector<Run> query_blocks(const ArenaPlanner& planner, const Owners& owners, int most);

}  // namespace isokern::gp::detail
