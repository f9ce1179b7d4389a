#pragma once

// The bank's kernels that move, read and empty sensors of either form.

#include "dense/row.hpp"
#include "items.hpp"

namespace isokern::gp::detail {

/// Copies a sensor to its new place in `arena`, which does not overlap the old one.
struct Relocate {
  Store store;
  const Move* moves;
  double* arena;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, int item, double* /*buffer*/) const {
    const Move move = moves[item];
    Sensor& sensor = store.sensors[move.sensor];
    if (sensor.states != 0) {
      copy_numbers(team, store.arena + sensor.offset, arena + move.offset,
                   store.filter_slot(sensor).size_for(sensor.progress.readings));
    } else {
      copy_dense(team, sensor,
                 Slot(arena + move.offset, move.capacity, store.dimensions, store.reading_size));
    }
    team.team_barrier();
    if (team.team_rank() == 0) {
      sensor.offset = move.offset;
      sensor.capacity = move.capacity;
    }
  }

  template <class Team>
  ISOKERN_INLINE void copy_dense(const Team& team, const Sensor& sensor, const Slot& to) const {
    const Slot from = store.slot(sensor);
    const int rows = sensor.progress.factored;
    copy_numbers(team, from.reading(0), to.reading(0),
                 sensor.progress.readings * from.reading_size());
    copy_numbers(team, from.weights(), to.weights(), rows);
    for (int first = 0; first < rows; first += panel_width) {
      parallel_for(TeamThreadRange(team, first, rows), [&](int i) {
        const int width = core::min(panel_width, i - first + 1);
        PanelRow entries;
        load_panel(from, i, first, width, entries);
        store_panel(to, i, first, width, entries);
      });
    }
  }
};

struct Summarize {
  const Sensor* sensors;
  core::KernelView<Fit*, Kokkos::LayoutStride> fits;

  ISOKERN_INLINE void operator()(std::int64_t i) const { fits(i) = sensors[i].progress.fit(); }
};

/// Empties sensors, each of which is listed once.
struct Clear {
  Sensor* sensors;
  const std::int64_t* emptied;

  ISOKERN_INLINE void operator()(std::int64_t k) const { sensors[emptied[k]].progress = {}; }
};

}  // namespace isokern::gp::detail
