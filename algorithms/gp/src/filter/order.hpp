#pragma once

// The order in which a filter takes readings. It does not depend on that in which they came.

#include <cstdint>
#include <isokern/core/detail/math.hpp>

namespace isokern::gp::detail {

struct TimedReading {
  double time;
  double value;
  double own_noise;

  [[nodiscard]] ISOKERN_INLINE bool precedes(const TimedReading& other) const {
    if (time != other.time) return time < other.time;
    return value != other.value ? value < other.value : own_noise < other.own_noise;
  }
};

/// A time or a noise that is not finite fails its sensor, and sorts last.
ISOKERN_INLINE TimedReading sortable(double time, double value, double own_noise) {
  const auto last = isokern::detail::infinity<double>();
  return {isokern::detail::is_finite(time) ? time : last, value,
          isokern::detail::is_finite(own_noise) ? own_noise : last};
}

/// Sorts `reading(0)` to `reading(count - 1)` by calls of `exchange(i, j)`: in O(count) if they are
/// in order, and else by a heap, which one thread can do with no further memory.
template <class Reading, class Exchange>
ISOKERN_INLINE void sort_readings(int count, const Reading& reading, const Exchange& exchange) {
  int sorted = 1;
  while (sorted < count && !reading(sorted).precedes(reading(sorted - 1))) ++sorted;
  if (sorted >= count) return;
  // First the heap is built, from its last parent on. Then its largest goes to the end, in turn.
  for (int parent = count / 2, end = count; end > 1;) {
    if (parent > 0) {
      --parent;
    } else {
      exchange(0, --end);
    }
    for (int hole = parent; hole < end / 2;) {
      int child = 2 * hole + 1;
      if (child + 1 < end && reading(child).precedes(reading(child + 1))) ++child;
      if (!reading(hole).precedes(reading(child))) break;
      exchange(hole, child);
      hole = child;
    }
  }
}

}  // namespace isokern::gp::detail
