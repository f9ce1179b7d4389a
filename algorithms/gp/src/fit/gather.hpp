#pragma once

// Copies each sensor's readings without the missing ones, and for a filter in its order.

#include "../filter/order.hpp"
#include "problems.hpp"

namespace isokern::gp::detail {

struct Gather {
  const std::int64_t* starts;
  const double* inputs;
  const double* values;
  const double* noise;  ///< Null if no reading has its own, as is `gathered_noise`.
  int dimensions;
  bool sorts;

  Stretch* stretches;
  double* gathered_inputs;
  double* gathered_values;
  double* gathered_noise;

  ISOKERN_INLINE void operator()(std::int64_t sensor) const {
    const std::int64_t first = starts[sensor];
    Stretch stretch{first, 0, true};
    for (std::int64_t k = first; k < starts[sensor + 1]; ++k) {
      if (core::is_nan(values[k])) continue;
      stretch.is_finite &= is_finite_reading(load_point(inputs + k * dimensions, dimensions),
                                             values[k], noise != nullptr ? noise[k] : 0.0);
      const std::int64_t place = first + stretch.count++;
      for (int d = 0; d < dimensions; ++d)
        gathered_inputs[place * dimensions + d] = inputs[k * dimensions + d];
      gathered_values[place] = values[k];
      if (noise != nullptr) gathered_noise[place] = noise[k];
    }
    stretches[sensor] = stretch;
    if (sorts && stretch.is_finite) sort(first, stretch.count);
  }

  ISOKERN_INLINE void sort(std::int64_t first, int count) const {
    const auto reading = [&](int i) {
      return TimedReading{gathered_inputs[first + i], gathered_values[first + i],
                          noise != nullptr ? gathered_noise[first + i] : 0.0};
    };
    const auto set = [&](int i, const TimedReading& to) {
      gathered_inputs[first + i] = to.time;
      gathered_values[first + i] = to.value;
      if (noise != nullptr) gathered_noise[first + i] = to.own_noise;
    };
    sort_readings(count, reading, [&](int i, int j) {
      const TimedReading kept = reading(i);
      set(i, reading(j));
      set(j, kept);
    });
  }
};

}  // namespace isokern::gp::detail
