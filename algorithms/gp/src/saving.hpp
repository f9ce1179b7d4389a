#pragma once

// From a bank's arena to a BankState, and back.

#include <isokern/gp/state.hpp>
#include <span>
#include <vector>

#include "dense/row.hpp"
#include "schedule.hpp"

namespace isokern::gp::detail {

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

/// With one more, whose firsts are the sizes of the arrays.
inline std::vector<Saved> places_in(const BankState& state) {
  std::vector<Saved> places{{}};
  for (std::size_t s = 0; s < state.factor_rows.size(); ++s) {
    const std::int64_t rows = state.factor_rows[s];
    places.back().factor_rows = static_cast<std::int32_t>(rows);
    places.push_back(
        {state.starts[s + 1], places.back().first_of_factor + BankState::factor_size(rows), 0});
  }
  return places;
}

/// Fills a `state` that has only its models and options. `sensors` are those of `store`, on the
/// host.
template <class Exec>
void save_sensors(const Store& store, std::span<const Sensor> sensors, BankState& state,
                  core::WorkspaceScope<Exec>& scope) {
  const Options& options = state.options;
  for (const Sensor& sensor : sensors) {
    const bool slides = options.window > 0 && sensor.states == 0;
    state.starts.push_back(state.starts.back() + sensor.progress.readings);
    state.factor_rows.push_back(slides ? sensor.progress.factored : 0);
  }
  const std::vector<Saved> places = places_in(state);
  const std::int64_t readings = state.starts.back();
  const auto inputs = scope.template take<double>(readings * options.dimensions);
  const auto values = scope.template take<double>(readings);
  const auto noise = scope.template take<double>(options.own_noise ? readings : 0);
  const auto factors = scope.template take<double>(places.back().first_of_factor);
  const Save job{store,
                 scope.take_copy(places).data(),
                 inputs.data(),
                 values.data(),
                 options.own_noise ? noise.data() : nullptr,
                 factors.data()};
  for_each_item("isokern::gp::state::save", static_cast<int>(sensors.size()), copying_rows, job,
                scope);
  state.inputs = to_host(scope.exec(), inputs);
  state.values = to_host(scope.exec(), values);
  state.noise = to_host(scope.exec(), noise);
  state.factors = to_host(scope.exec(), factors);
}

/// For a bank that has been given the readings of `state`, and no more than `longest` for any dense
/// sensor.
template <class Exec>
void restore_factors(const Store& store, const BankState& state, int longest,
                     core::WorkspaceScope<Exec>& scope) {
  const RestoreFactor job{store, scope.take_copy(places_in(state)).data(),
                          scope.take_copy(state.factors).data()};
  for_each_item("isokern::gp::restore::factors", static_cast<int>(state.models.size()), longest,
                job, scope);
}

}  // namespace isokern::gp::detail
