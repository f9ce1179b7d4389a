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

/// Where a sensor lies in the arrays of a BankState.
struct Saved {
  std::int64_t first_reading;
  std::int64_t first_of_factor;
  std::int32_t factor_rows;
};

/// Copies a factor of `rows` between a slot and its form in a BankState, by `copy(live, saved)`.
template <class Team, class Number, class Copy>
ISOKERN_INLINE void copy_factor(const Team& team, const Slot& slot, Number* saved, int rows,
                                const Copy& copy) {
  parallel_for(TeamThreadRange(team, rows), [&](int i) { copy(slot.weights()[i], saved[i]); });
  for (int j = 0; j < rows; ++j) {
    saved += rows - j;
    parallel_for(TeamThreadRange(team, j, rows), [&](int i) { copy(slot.column(j)[i], saved[i]); });
  }
}

/// Fills the arrays of a BankState.
struct Save {
  Store store;
  const Saved* places;
  double* inputs;
  double* values;
  double* noise;  ///< Null without own noise.
  double* factors;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, int item, double* /*buffer*/) const {
    const Sensor& sensor = store.sensors[item];
    const Saved place = places[item];
    const auto save = [&](const auto& slot, int i, int rank) {
      const std::int64_t k = place.first_reading + rank;
      for (int d = 0; d < store.dimensions; ++d)
        inputs[k * store.dimensions + d] = slot.reading(i)[d];
      values[k] = slot.value(i);
      if (noise != nullptr) noise[k] = slot.own_noise(i);
    };
    parallel_for(TeamThreadRange(team, sensor.progress.readings), [&](int i) {
      if (sensor.states == 0) return save(store.slot(sensor), i, i);
      const FilterSlot slot = store.filter_slot(sensor);
      save(slot, i, store.has_window ? static_cast<int>(slot.arrival(i)) : i);
    });
    if (place.factor_rows == 0) return;
    copy_factor(team, store.slot(sensor), factors + place.first_of_factor, place.factor_rows,
                [](double live, double& saved) { saved = live; });
  }
};

/// Puts saved factors in place of those that their sensors' readings have just given.
struct RestoreFactor {
  Store store;
  const Saved* places;
  const double* factors;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, int item, double* buffer) const {
    Sensor& sensor = store.sensors[item];
    const Saved place = places[item];
    if (sensor.states != 0 || place.factor_rows == 0) return;
    const Slot slot = store.slot(sensor);
    Progress progress{{}, sensor.progress.readings, place.factor_rows, Status::ok};
    copy_factor(team, slot, factors + place.first_of_factor, place.factor_rows,
                [](double& live, double saved) { live = saved; });
    team.team_barrier();
    for (int row = 0; row < progress.factored; ++row) {
      progress.evidence.add(slot.column(row)[row], slot.weights()[row],
                            slot.value(row) - sensor.prior.mean);
    }
    factor_remaining_rows(team, sensor.prior, slot, progress, buffer);
    if (team.team_rank() == 0) sensor.progress = progress;
  }
};

}  // namespace isokern::gp::detail
