#pragma once

// Orders the hits of one layer of one event by phi bin, a team to each. Hits in a bin stay in the
// order of their clusters.

#include <isokern/core/detail/team_loops.hpp>

#include "pipeline.hpp"

namespace isokern::pixel::detail {

struct PhiOrder {
  Length cluster_count;
  const std::uint32_t* module_offsets;
  const Outline* outlines;
  int modules;
  int layers;
  const std::uint32_t* keys;  ///< For each cluster: layer x phi_bins + bin.
  std::uint32_t* bin_offsets;
  std::uint32_t* cluster_of_hit;
};

/// A counting sort, in which each of a few threads has a stretch of the clusters and its own
/// column of bins.
struct OrderPlainly : PhiOrder {
  static constexpr int most_stretches = 16;

  static std::size_t scratch_bytes() {
    return scratch_size<std::uint32_t>(phi_bins * most_stretches);
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    using namespace team_loops;
    if (cluster_count.lost()) return;
    const int layer = team.league_rank() % layers;
    const std::uint32_t* offsets = module_offsets + team.league_rank() / layers * modules;
    const int stretches = min(team.team_size(), int{most_stretches});
    const auto cursors = team_scratch(team).template take<std::uint32_t>(phi_bins, stretches);
    const Range clusters = clusters_around(team, offsets, layer);
    const auto for_each_hit = [&](const auto& visit) {
      parallel_for(TeamThreadRange(team, stretches), [&](int stretch) {
        const Range own = part_of<1>(clusters, stretch, stretches);
        for (int cluster = own.begin; cluster < own.end; ++cluster) {
          const std::uint32_t bin = keys[cluster] - layer * phi_bins;
          if (bin < phi_bins) visit(cluster, cursors(bin, stretch));
        }
      });
      team.team_barrier();
    };

    std::uint32_t below = 0;
    parallel_reduce(
        TeamThreadRange(team, modules),
        [&](int id, std::uint32_t& hits) {
          if (outlines[id].layer < layer) hits += offsets[id + 1] - offsets[id];
        },
        below);
    parallel_for(TeamThreadRange(team, phi_bins * stretches),
                 [&](int k) { cursors.data()[k] = 0; });
    team.team_barrier();
    for_each_hit([](int /*cluster*/, std::uint32_t& count) { ++count; });

    const std::uint32_t first_hit = offsets[0] + below;
    std::uint32_t* const own_offsets = bin_offsets + team.league_rank() * phi_bins;
    const bool is_last_team = team.league_rank() == team.league_size() - 1;
    parallel_scan(TeamThreadRange(team, int{phi_bins}),
                  [&](int bin, std::uint32_t& hits, bool final) {
                    if (final) own_offsets[bin] = first_hit + hits;
                    for (int stretch = 0; stretch < stretches; ++stretch) {
                      const std::uint32_t count = cursors(bin, stretch);
                      if (final) cursors(bin, stretch) = first_hit + hits;
                      hits += count;
                    }
                    if (final && is_last_team && bin == phi_bins - 1)
                      own_offsets[phi_bins] = first_hit + hits;
                  });
    team.team_barrier();
    for_each_hit([&](int cluster, std::uint32_t& cursor) { cluster_of_hit[cursor++] = cluster; });
  }

  /// The event's clusters from the layer's first to its last.
  template <class Team>
  ISOKERN_INLINE Range clusters_around(const Team& team, const std::uint32_t* offsets,
                                       int layer) const {
    using namespace team_loops;
    int first = 0;
    int last = 0;
    parallel_reduce(
        TeamThreadRange(team, modules),
        [&](int id, int& least) {
          if (outlines[id].layer == layer) least = min(least, id);
        },
        Kokkos::Min<int, Kokkos::AnonymousSpace>(first));
    parallel_reduce(
        TeamThreadRange(team, modules),
        [&](int id, int& most) {
          if (outlines[id].layer == layer) most = max(most, id);
        },
        Kokkos::Max<int, Kokkos::AnonymousSpace>(last));
    if (first > last) return {0, 0};
    return {static_cast<int>(offsets[first]), static_cast<int>(offsets[last + 1])};
  }
};

}  // namespace isokern::pixel::detail
