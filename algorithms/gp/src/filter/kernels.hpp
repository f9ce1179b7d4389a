#pragma once

// The bank's kernels for filtered sensors. A thread takes one sensor or query, and passes over
// those of another chain or of the dense form.

#include "../items.hpp"
#include "history.hpp"

namespace isokern::gp::detail {

ISOKERN_INLINE TimedReading reading_at(const Arrivals& arrivals, int position) {
  const int item = arrivals.item(position);
  return sortable(*arrivals.inputs.of(item), arrivals.values[item], arrivals.own_noise(item));
}

template <class Chain>
struct AppendFiltered {
  Store store;
  Arrivals arrivals;
  int window;  ///< `max_filtered_readings` for none.

  ISOKERN_INLINE void operator()(std::int64_t k) const {
    const Run run = arrivals.run(static_cast<int>(k));
    Sensor& sensor = store.sensors[run.sensor];
    if (sensor.prior.filter != Chain::kind) return;
    const int end = run.first + run.count;
    for (int position = append_in_order(sensor, run.first, end); position < end;) {
      position = append_in_order(sensor, append_anywhere(*this, sensor, position, end), end);
    }
  }

  /// The usual case, in O(1) a reading. Returns the position of the first that is not the latest,
  /// pushes another out of the window, or that finds its sensor failed.
  ISOKERN_INLINE int append_in_order(Sensor& sensor, int position, int end) const {
    if (position == end || sensor.progress.status != Status::ok) return position;
    History<Chain> history(store, sensor, sensor.progress);
    Progress& progress = history.progress;
    Filter<Chain> filter = history.filter_after(progress.readings);
    for (; position < end && progress.status == Status::ok; ++position) {
      const int item = arrivals.item(position);
      const double time = *arrivals.inputs.of(item);
      const double value = arrivals.values[item];
      const bool is_missing = core::is_nan(value);
      if (!(time > filter.time && core::is_finite(time))) break;
      if (progress.readings == window && !is_missing) break;
      if (!is_missing) filter.advance_to(time);
      if (arrivals.forecasts != nullptr) {
        const Moments forecast = is_missing
                                     ? filter.forecast_at(time)
                                     : filter.with_mean(filter.belief.function(filter.chain));
        store_widely(arrivals.forecasts + item,
                     make_prediction(forecast, {{time}},
                                     make_fit(filter.evidence, progress.readings, Status::ok)));
      }
      if (is_missing) {
        note_missing(arrivals.any_missing);
        continue;
      }
      const double own_noise = sortable(time, value, arrivals.own_noise(item)).own_noise;
      history.slot().set_reading(progress.readings, time, value, own_noise, progress.readings);
      ++progress.readings;
      history.take_next(filter, value, own_noise);
    }
    history.keep(filter);
    sensor.progress = progress;
    return position;
  }

  /// Takes one reading; or all that are left, if no forecast needs the filter to keep up. Returns
  /// the position after them. On a GPU it is compiled apart, which keeps the usual case in
  /// registers.
  static ISOKERN_OUT_OF_LINE_ON_GPU int append_anywhere(AppendFiltered job, Sensor& sensor,
                                                        int position, int end) {
    const Arrivals& arrivals = job.arrivals;
    History<Chain> history(job.store, sensor, sensor.progress);
    if (arrivals.forecasts != nullptr) {
      const int item = arrivals.item(position);
      const double time = *arrivals.inputs.of(item);
      arrivals.forecasts[item] =
          make_prediction(history.predict(time), {{time}}, history.progress.fit());
      end = position + 1;
    }
    const auto each_reading = [&](const auto& add) {
      for (int k = position; k < end; ++k) {
        if (arrivals.is_missing(k)) {
          note_missing(arrivals.any_missing);
        } else {
          add(reading_at(arrivals, k));
        }
      }
    };
    if (end - position > filter_block && end - position <= job.window - history.progress.readings) {
      history.insert_all(each_reading);
    } else {
      each_reading([&](const TimedReading& reading) {
        history.insert(reading);
        if (history.progress.readings > job.window) history.drop_oldest();
      });
    }
    history.catch_up();
    sensor.progress = history.progress;
    return end;
  }
};

/// Takes back the readings of each run, unless its window has slid.
template <class Chain>
struct UndoFiltered {
  Store store;
  Arrivals arrivals;
  const Progress* before;  ///< For each run.

  ISOKERN_INLINE void operator()(std::int64_t k) const {
    const Run run = arrivals.run(static_cast<int>(k));
    Sensor& sensor = store.sensors[run.sensor];
    if (sensor.prior.filter != Chain::kind) return;
    std::int64_t reached = before[k].readings;
    for (int i = 0; i < run.count; ++i) reached += arrivals.is_missing(run.first + i) ? 0 : 1;
    if (reached != sensor.progress.readings) return;
    History<Chain> history(store, sensor, sensor.progress);
    for (int position = run.first + run.count - 1; position >= run.first; --position) {
      if (arrivals.is_missing(position)) continue;
      history.remove(history.place_of(reading_at(arrivals, position)) - 1);
    }
    history.catch_up();
    sensor.progress = history.progress;
  }
};

/// Lets the oldest reading go, from those of `sensors` that hold one more than their window.
template <class Chain>
struct SlideFiltered {
  Store store;
  const std::int32_t* sensors;
  int window;

  ISOKERN_INLINE void operator()(std::int64_t k) const {
    Sensor& sensor = store.sensors[sensors[k]];
    if (sensor.prior.filter != Chain::kind || sensor.progress.readings <= window) return;
    History<Chain> history(store, sensor, sensor.progress);
    history.drop_oldest();
    history.catch_up();
    sensor.progress = history.progress;
  }
};

// Queries take three launches, and O(readings + queries) in all. The first answers those that no
// reading follows, and notes how far back the others lie. The second sweeps back through each
// sensor once, and leaves a Hindsight for each block in the call's room. The third answers the
// others.

template <class Chain>
struct ForecastFiltered {
  Store store;
  Queries queries;

  ISOKERN_INLINE void operator()(std::int64_t k) const {
    const auto item = static_cast<int>(k);
    const Sensor& sensor = store.sensors[queries.sensor(item)];
    if (sensor.prior.filter != Chain::kind) return;
    const History<Chain> history(store, sensor, sensor.progress);
    const double time = *queries.inputs.of(item);
    if (!history.needs_hindsight(time))
      return queries.answer(item, history.forecast(time), sensor.progress);
    std::int32_t* first_block = &queries.asked_of(item).first_block;
    const int block = history.last_near_block(history.count_until(time));
    if (block < core::atomic_load(first_block)) core::atomic_min(first_block, block);
  }
};

template <class Chain>
struct SweepFiltered {
  Store store;
  Queries queries;

  ISOKERN_INLINE void operator()(std::int64_t k) const {
    const Asked asked = queries.asked[k];
    const Sensor& sensor = store.sensors[asked.sensor];
    if (sensor.prior.filter != Chain::kind) return;
    const History<Chain> history(store, sensor, sensor.progress);
    if (asked.first_block > history.last_block()) return;
    const Chain chain(sensor.prior);
    const std::int64_t size = belief_size(sensor.states);
    history.sweep_back(asked.first_block, [&](int block, const Hindsight<Chain>& hindsight) {
      hindsight.store(chain, queries.room + asked.offset + block * size);
    });
  }
};

template <class Chain>
struct SmoothFiltered {
  Store store;
  Queries queries;

  ISOKERN_INLINE void operator()(std::int64_t k) const {
    const auto item = static_cast<int>(k);
    const Sensor& sensor = store.sensors[queries.sensor(item)];
    if (sensor.prior.filter != Chain::kind) return;
    const History<Chain> history(store, sensor, sensor.progress);
    const double time = *queries.inputs.of(item);
    if (!history.needs_hindsight(time)) return;
    const auto hindsight_after = [&](int block) {
      const std::int64_t size = belief_size(sensor.states);
      Hindsight<Chain> hindsight;
      hindsight.load(Chain(sensor.prior),
                     queries.room + queries.asked_of(item).offset + block * size);
      return hindsight;
    };
    queries.answer(item, history.smoothed(time, history.count_until(time), hindsight_after),
                   sensor.progress);
  }
};

}  // namespace isokern::gp::detail
