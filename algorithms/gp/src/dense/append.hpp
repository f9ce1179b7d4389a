#pragma once

// New readings for sensors in the dense form. A team takes one sensor's at a time.

#include "../items.hpp"
#include "block.hpp"
#include "queries.hpp"
#include "window.hpp"

namespace isokern::gp::detail {

/// Makes the reading at `position` of the call that of a `row`.
ISOKERN_INLINE void copy_reading(const Arrivals& arrivals, int position, const Slot& slot,
                                 int row) {
  const int item = arrivals.item(position);
  const double* input = arrivals.inputs.of(item);
  for (int d = 0; d < slot.dimensions(); ++d) slot.reading(row)[d] = input[d];
  slot.value(row) = arrivals.values[item];
  if (slot.has_own_noise()) slot.reading(row)[slot.dimensions() + 1] = arrivals.own_noise(item);
}

/// Writes the forecast for a row, which holds the reading at position `row + shift` of the call.
struct Forecaster {
  const Arrivals& arrivals;
  const Slot& slot;
  int shift;

  ISOKERN_INLINE void operator()(int row, const Moments& moments, const Progress& before) const {
    if (arrivals.forecasts == nullptr) return;
    arrivals.forecasts[arrivals.item(row + shift)] =
        make_prediction(moments, slot.input(row), before.fit());
  }
};

/// Appends a run. Without `Blocks` every reading goes in alone, which needs fewer registers.
template <bool Blocks>
struct Append {
  Store store;
  Arrivals arrivals;
  int window;  ///< `max_readings` for none.
  BlockUnits units = {};

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, int item, double* buffer) const {
    const Run run = arrivals.run(item);
    Sensor& sensor = store.sensors[run.sensor];
    if (sensor.states != 0) return;
    const Slot slot = store.slot(sensor);
    Progress progress = sensor.progress;
    const int end = run.first + run.count;
    for (int position = run.first; position < end;) {
      if constexpr (Blocks) {
        position += append_block(team, sensor.prior, slot, position, end, progress);
        if (position == end) break;
      }
      if (!arrivals.is_missing(position)) {
        append_one(team, sensor.prior, slot, position, progress, buffer);
      } else {
        note_missing(arrivals.any_missing);
        if (arrivals.forecasts != nullptr) {
          const int missing = arrivals.item(position);
          const Point input = arrivals.inputs.point(missing);
          const Moments moments =
              substitute<false>(team, sensor.prior, slot, usable_rows(progress), input, buffer);
          if (team.team_rank() == 0)
            arrivals.forecasts[missing] = make_prediction(moments, input, progress.fit());
        }
      }
      ++position;
    }
    team.team_barrier();  // A run of missing readings has had none since all read the progress.
    if (team.team_rank() == 0) sensor.progress = progress;
  }

  template <class Team>
  ISOKERN_INLINE void append_one(const Team& team, const Prior& prior, const Slot& slot,
                                 int position, Progress& progress, double* buffer) const {
    const Progress before = progress;
    const int row = progress.readings++;
    if (team.team_rank() == 0) copy_reading(arrivals, position, slot, row);
    team.team_barrier();
    const Moments moments =
        before.status == Status::ok ? factor_row(team, prior, slot, progress, buffer) : Moments{};
    if (team.team_rank() == 0) Forecaster{arrivals, slot, position - row}(row, moments, before);
    if (progress.readings > window) drop_oldest(team, prior, slot, progress, buffer);
  }

  /// Returns how many readings it took, which may be none.
  template <class Team>
  ISOKERN_INLINE int append_block(const Team& team, const Prior& prior, const Slot& slot,
                                  int position, int end, Progress& progress) const {
    const int begin = progress.readings;
    const int room = core::min(end - position, window - begin);
    if (progress.status != Status::ok || begin % panel_width != 0) return 0;
    int present = 0;
    while (present < room && !arrivals.is_missing(position + present)) ++present;
    const int rows = present / panel_width * panel_width;
    if (rows < min_block_rows) return 0;
    parallel_for(TeamThreadRange(team, rows),
                 [&](int k) { copy_reading(arrivals, position + k, slot, begin + k); });
    team.team_barrier();
    factor_block(team, prior, slot, begin + rows, progress, units,
                 Forecaster{arrivals, slot, position - begin});
    progress.readings = progress.factored;
    return progress.readings - begin;
  }
};

}  // namespace isokern::gp::detail
