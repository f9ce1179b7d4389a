#pragma once

// The bank's kernels. A team takes one item at a time: a sensor's new readings, a query or a move.

#include <isokern/core/detail/intrinsics.hpp>

#include "arena_planner.hpp"
#include "block.hpp"
#include "window.hpp"

namespace isokern::gp::detail {

/// The readings of one call.
struct Arrivals {
  const Run* runs;  ///< Null for a Step, which the next two describe.
  const std::int32_t* sensors;
  std::int32_t first_sensor;
  const std::int32_t* order;  ///< Null for the identity.
  const double* inputs;
  const double* values;
  const double* noise;         ///< Null if no reading has its own.
  Prediction* forecasts;       ///< Null if they are not wanted.
  std::uint32_t* any_missing;  ///< Set to 1 by a missing reading.

  [[nodiscard]] ISOKERN_INLINE Run run(int k) const {
    if (runs != nullptr) return runs[k];
    return {sensors != nullptr ? sensors[k] : first_sensor + k, 1, k};
  }

  [[nodiscard]] ISOKERN_INLINE std::int64_t item(int position) const {
    return order != nullptr ? order[position] : position;
  }

  [[nodiscard]] ISOKERN_INLINE bool is_missing(int position) const {
    return core::is_nan(values[item(position)]);
  }

  ISOKERN_INLINE void copy(int position, const Slot& slot, int row) const {
    const std::int64_t k = item(position);
    for (int d = 0; d < slot.dimensions(); ++d) {
      slot.reading(row)[d] = inputs[k * slot.dimensions() + d];
    }
    slot.value(row) = values[k];
    if (slot.has_own_noise())
      slot.reading(row)[slot.dimensions() + 1] = noise != nullptr ? noise[k] : 0.0;
  }
};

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

/// Writes the prediction at entry `item` of `inputs` to that entry of `predictions`.
template <class Team>
ISOKERN_INLINE void predict_item(const Team& team, const Prior& prior, const Slot& slot,
                                 const Progress& progress, const double* inputs, std::int64_t item,
                                 Prediction* predictions, double* buffer) {
  const Point input = load_point(inputs + item * slot.dimensions(), slot.dimensions());
  const int rows = progress.status == Status::ok ? progress.factored : 0;
  const Moments moments = substitute<false>(team, prior, slot, rows, input, buffer);
  if (team.team_rank() == 0) predictions[item] = make_prediction(moments, input, progress.fit());
}

ISOKERN_INLINE void note_missing(std::uint32_t* any_missing) {
  if (core::atomic_load(any_missing) == 0) core::atomic_exchange(any_missing, 1);
}

struct FindMissing {
  const double* values;
  std::uint32_t* any_missing;

  ISOKERN_INLINE void operator()(std::int64_t k) const {
    if (core::is_nan(values[k])) note_missing(any_missing);
  }
};

/// Appends a run. Without `Blocks` every reading goes in alone, which needs fewer registers.
template <bool Blocks>
struct Append {
  Store store;
  Arrivals arrivals;
  int window;  ///< `max_readings` for none.
  bool simd = false;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, int item, double* buffer) const {
    const Run run = arrivals.run(item);
    Sensor& sensor = store.sensors[run.sensor];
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
          predict_item(team, sensor.prior, slot, progress, arrivals.inputs, arrivals.item(position),
                       arrivals.forecasts, buffer);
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
    if (team.team_rank() == 0) arrivals.copy(position, slot, row);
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
                 [&](int k) { arrivals.copy(position + k, slot, begin + k); });
    team.team_barrier();
    factor_block(team, prior, slot, begin + rows, progress, simd,
                 Forecaster{arrivals, slot, position - begin});
    progress.readings = progress.factored;
    return progress.readings - begin;
  }
};

struct Predict {
  Store store;
  const std::int64_t* sensors;
  const double* inputs;
  Prediction* predictions;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, int item, double* buffer) const {
    const Sensor& sensor = store.sensors[sensors[item]];
    predict_item(team, sensor.prior, store.slot(sensor), sensor.progress, inputs, item, predictions,
                 buffer);
  }
};

/// Copies a sensor to its new place in `arena`, which does not overlap the old one.
struct Relocate {
  Store store;
  const Move* moves;
  double* arena;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, int item, double* /*buffer*/) const {
    const Move move = moves[item];
    Sensor& sensor = store.sensors[move.sensor];
    const Slot from = store.slot(sensor);
    const Slot to(arena + move.offset, move.capacity, store.dimensions, store.reading_size);
    const int rows = sensor.progress.factored;
    const int numbers = sensor.progress.readings * from.reading_size();
    parallel_for(TeamThreadRange(team, numbers),
                 [&](int k) { to.reading(0)[k] = from.reading(0)[k]; });
    parallel_for(TeamThreadRange(team, rows), [&](int i) { to.weights()[i] = from.weights()[i]; });
    for (int first = 0; first < rows; first += panel_width) {
      parallel_for(TeamThreadRange(team, first, rows), [&](int i) {
        const int width = core::min(panel_width, i - first + 1);
        PanelRow entries;
        load_panel(from, i, first, width, entries);
        store_panel(to, i, first, width, entries);
      });
    }
    team.team_barrier();
    if (team.team_rank() == 0) {
      sensor.offset = move.offset;
      sensor.capacity = move.capacity;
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
