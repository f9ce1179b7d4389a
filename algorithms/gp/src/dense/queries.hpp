#pragma once

// Predictions of sensors in the dense form.

#include "../items.hpp"
#include "query_blocks.hpp"
#include "row.hpp"

namespace isokern::gp::detail {

/// The rows that a prediction can use.
ISOKERN_INLINE int usable_rows(const Progress& progress) {
  return progress.status == Status::ok ? progress.factored : 0;
}

/// A team takes one query.
struct Predict {
  Store store;
  Queries queries;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, int item, double* buffer) const {
    const Sensor& sensor = store.sensors[queries.sensor(item)];
    if (sensor.states != 0) return;
    const Moments moments =
        substitute<false>(team, sensor.prior, store.slot(sensor), usable_rows(sensor.progress),
                          queries.inputs.point(item), buffer);
    if (team.team_rank() == 0) queries.answer(item, moments, sensor.progress);
  }
};

/// Solves L' x = z for each sensor that is asked, into the call's room. A mean is then the prior
/// one plus x times the covariances, in O(n). Every sum runs up through the rows.
struct SolveForMeans {
  static constexpr int rows_at_once = 32;

  Store store;
  Queries queries;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, int item, double* /*buffer*/) const {
    const Asked asked = queries.asked[item];
    const Sensor& sensor = store.sensors[asked.sensor];
    if (sensor.states != 0) return;
    const Slot slot = store.slot(sensor);
    double* x = queries.room + asked.offset;
    const auto less_rows = [&](int j, int top, int end) {
      const double* column = slot.column(j);
      double sum = x[j];
      for (int i = end - 1; i >= top; --i) sum = eliminate(sum, column[i], x[i]);
      return sum;
    };
    const int rows = usable_rows(sensor.progress);
    parallel_for(TeamThreadRange(team, rows), [&](int i) { x[i] = slot.weights()[i]; });
    for (int end = rows; end > 0; end -= rows_at_once) {
      const int top = core::max(end - rows_at_once, 0);
      team.team_barrier();
      for (int j = end - 1; j >= top && team.team_rank() == 0; --j) {
        x[j] = less_rows(j, j + 1, end) * slot.column(j)[j];
      }
      team.team_barrier();
      parallel_for(TeamThreadRange(team, top), [&](int j) { x[j] = less_rows(j, top, end); });
    }
  }
};

/// A thread takes one query.
struct PredictMean {
  Store store;
  Queries queries;

  ISOKERN_INLINE void operator()(std::int64_t k) const {
    const auto item = static_cast<int>(k);
    const Sensor& sensor = store.sensors[queries.sensor(item)];
    if (sensor.states != 0) return;
    const Slot slot = store.slot(sensor);
    const double* solution = queries.room + queries.asked_of(item).offset;
    const Point input = queries.inputs.point(item);
    double mean = sensor.prior.mean;
    for (int i = 0; i < usable_rows(sensor.progress); ++i) {
      mean = core::fma(covariance(sensor.prior, input, slot.input(i), slot.dimensions()),
                       solution[i], mean);
    }
    queries.answer(item, {mean, 0}, sensor.progress);
  }
};

/// A CPU's thread takes neighbouring queries of one sensor on its SIMD lanes, with the same bits.
/// Its buffer holds `query_block_room` numbers.
struct PredictBlock {
  Store store;
  Queries queries;
  const Run* blocks;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, int k, double* buffer) const {
    const Run block = blocks[k];
    if (block.count < min_block_queries) {
      for (int item = block.first; item < block.first + block.count; ++item) {
        if (queries.predictions != nullptr) {
          Predict{store, queries}(team, item, buffer);
        } else if (team.team_rank() == 0) {
          PredictMean{store, queries}(item);
        }
      }
    } else if constexpr (!core::in_gpu_code) {
      if (team.team_rank() == 0) on_lanes(block, buffer);
    }
  }

  void on_lanes(const Run& block, double* buffer) const {
    const Sensor& sensor = store.sensors[block.sensor];
    QueryBlock lanes{sensor.prior, store.slot(sensor), usable_rows(sensor.progress), block.count};
    for (int q = 0; q < block.count; ++q) lanes.set_input(q, queries.inputs.point(block.first + q));
    if (queries.predictions != nullptr) {
      ISOKERN_CALL_FOR_LEVEL(predict_on_lanes(lanes, buffer));
    } else {
      ISOKERN_CALL_FOR_LEVEL(
          means_on_lanes(lanes, queries.room + queries.asked_of(block.first).offset));
    }
    for (int q = 0; q < block.count; ++q)
      queries.answer(block.first + q, {lanes.means[q], lanes.variances[q]}, sensor.progress);
  }
};

}  // namespace isokern::gp::detail
