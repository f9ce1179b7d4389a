#pragma once

// What lets an append be taken back. New rows of L leave the old ones as they are, so most sensors
// need only their progress restored, and a filter takes its new readings out again. A window that
// slides rewrites all of its slot, so that is copied; but after one reading, for which the slot has
// room, sliding can wait until the end.

#include "dense/row.hpp"
#include "items.hpp"

namespace isokern::gp::detail {

enum class Copy { save, restore };

/// For the sensor of each run.
struct CopyProgress {
  Sensor* sensors;
  Arrivals arrivals;
  Progress* saved;
  Copy way;

  ISOKERN_INLINE void operator()(std::int64_t k) const {
    Progress& live = sensors[arrivals.run(static_cast<int>(k)).sensor].progress;
    if (way == Copy::save) saved[k] = live;
    if (way == Copy::restore) live = saved[k];
  }
};

/// For sensors with full windows, whose slots have at most `size` numbers.
struct CopySlot {
  Store store;
  const std::int32_t* sensors;
  double* saved;
  std::int64_t size;
  Copy way;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, int item, double* /*buffer*/) const {
    const Sensor& sensor = store.sensors[sensors[item]];
    double* live = store.arena + sensor.offset;
    const double* from = way == Copy::save ? live : saved + item * size;
    double* to = way == Copy::save ? saved + item * size : live;
    copy_numbers(team, from, to,
                 sensor.states != 0 ? store.filter_slot(sensor).size_for(sensor.capacity)
                                    : sensor_bytes(sensor.capacity, store.reading_size - 1) / 8);
  }
};

}  // namespace isokern::gp::detail
