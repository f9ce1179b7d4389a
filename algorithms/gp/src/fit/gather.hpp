#pragma once

// Copies each sensor's readings without the missing ones, and for a filter in order of time.

#include "problems.hpp"

namespace isokern::gp::detail {

struct Gather {
  const std::int64_t* starts;
  const double* inputs;
  const double* values;
  const double* noise;  ///< Null if no reading has its own, as is `gathered_noise`.
  int dimensions;
  std::int32_t* order;  ///< Room for a number a reading; null to keep their order.

  Stretch* stretches;
  double* gathered_inputs;
  double* gathered_values;
  double* gathered_noise;

  ISOKERN_INLINE void operator()(std::int64_t sensor) const {
    const std::int64_t first = starts[sensor];
    Stretch stretch{first, 0, true};
    bool is_sorted = true;
    for (std::int64_t k = first; k < starts[sensor + 1]; ++k) {
      if (core::is_nan(values[k])) continue;
      stretch.is_finite &= is_finite_reading(load_point(inputs + k * dimensions, dimensions),
                                             values[k], noise != nullptr ? noise[k] : 0.0);
      const std::int64_t place = first + stretch.count++;
      copy(k, place);
      if (order == nullptr) continue;
      order[place] = static_cast<std::int32_t>(k - first);
      is_sorted &= place == first || gathered_inputs[place - 1] <= inputs[k];
    }
    stretches[sensor] = stretch;
    if (is_sorted || !stretch.is_finite) return;
    heap_sort(inputs + first, order + first, stretch.count);
    for (int i = 0; i < stretch.count; ++i) copy(first + order[first + i], first + i);
  }

  ISOKERN_INLINE void copy(std::int64_t from, std::int64_t to) const {
    for (int d = 0; d < dimensions; ++d)
      gathered_inputs[to * dimensions + d] = inputs[from * dimensions + d];
    gathered_values[to] = values[from];
    if (noise != nullptr) gathered_noise[to] = noise[from];
  }

  /// By time and then by place, in one thread and with no further memory.
  ISOKERN_INLINE static void heap_sort(const double* times, std::int32_t* places, int count) {
    const auto precedes = [&](int a, int b) {
      return times[a] < times[b] || (times[a] == times[b] && a < b);
    };
    const auto sink = [&](int place, std::int64_t hole, int end) {
      for (std::int64_t child = 2 * hole + 1; child < end; hole = child, child = 2 * hole + 1) {
        if (child + 1 < end && precedes(places[child], places[child + 1])) ++child;
        if (!precedes(place, places[child])) break;
        places[hole] = places[child];
      }
      places[hole] = place;
    };
    for (int root = count / 2 - 1; root >= 0; --root) sink(places[root], root, count);
    for (int end = count - 1; end > 0; --end) {
      const int last = places[end];
      places[end] = places[0];
      sink(last, 0, end);
    }
  }
};

}  // namespace isokern::gp::detail
