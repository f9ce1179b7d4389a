#pragma once

// The host's plans for a count in space: its geometry, its passes and its stints.

#include <isokern/sky/bins.hpp>
#include <span>
#include <vector>

#include "space_filter.hpp"

namespace isokern::sky::detail {

/// A job, and what its schedules plan from.
struct SpaceCount {
  SpaceJob job;
  const Bins& bins;
  std::span<const GroupBounds> first_groups;
  std::span<const GroupBounds> second_groups;
};

/// Whether one count can serve both orders of a catalogue's pairs.
bool has_mirrored_cells(const Bins& bins);

/// The edges of the rows, and then those of the columns.
std::vector<double> edges_of(const Bins& bins);
/// The same as a reader's thresholds.
std::vector<float> thresholds_of(const Bins& bins);

/// `edges` is the backend's copy of `edges_of`. A `reversed` count takes a leaf's point as the
/// first of its pair.
SpaceGeometry make_geometry(const Bins& bins, const double* edges, bool reversed, bool mirrored,
                            double same_point);

/// Some rows of a count.
struct Pass {
  SpaceJob job;
  SpaceReader reader;
};

/// `thresholds` is the backend's copy of `thresholds_of`.
Pass make_pass(const SpaceCount& count, const float* thresholds, int first_row, int rows);

/// A pass's pairs, cut so that all those of a stint go to the same `Rows`. A team sums one stint
/// at a time. Each entry of `visits` has a team join that stint, and take its tasks until none is
/// left.
struct Rota {
  std::vector<Stint> stints;
  std::vector<std::int32_t> visits;
};

/// For `teams` teams, in each of which `workers` take tasks.
Rota make_rota(const SpaceCount& count, const SpaceGeometry& geometry, int teams, int workers);

/// A `Rota` in the backend's memory.
struct RotaView {
  const Stint* stints;
  const std::int32_t* visits;
  std::int64_t visit_count;
  std::int64_t* next_visit;
  std::int64_t* next_tasks;  ///< Of each stint.
};

/// `scope` is a WorkspaceScope.
template <class Scope>
RotaView upload_rota(const Rota& rota, Scope& scope) {
  std::int64_t* counters = scope.template take_zeroed<std::int64_t>(1 + rota.stints.size()).data();
  return {scope.take_copy(rota.stints).data(), scope.take_copy(rota.visits).data(),
          std::ssize(rota.visits), counters, counters + 1};
}

}  // namespace isokern::sky::detail
