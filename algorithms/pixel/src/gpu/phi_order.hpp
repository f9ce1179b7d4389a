#pragma once

#include <cstddef>
#include <isokern/core/detail/warp_team.hpp>

#include "../phi_order.hpp"

namespace isokern::pixel::detail {

/// Every warp counts its own stretch of clusters in its own row of bins, and lanes take their turn
/// by rank.
struct OrderByWarps : PhiOrder {
  struct alignas(16) Extent {
    std::uint32_t hits_below;  ///< In this event's lower layers.
    std::uint32_t begin;       ///< The clusters among which this layer's all lie.
    std::uint32_t end;
  };

  static std::size_t scratch_bytes(int warps) {
    return sizeof(Extent) + warps * sizeof(std::uint32_t) * (phi_bins + 1);
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    if (cluster_count.lost()) return;
    const int layer = team.index() % layers;
    const std::uint32_t* offsets = module_offsets + team.index() / layers * modules;
    auto* rows = team.template scratch<std::uint32_t>(sizeof(Extent));
    for (int i = team.rank(); i < team.warps() * phi_bins; i += team.size()) rows[i] = 0;
    const Extent extent = find_extent(team, offsets, layer);
    const Range clusters{static_cast<int>(min(extent.begin, extent.end)),
                         static_cast<int>(extent.end)};
    const Range own = part_of<Team::lanes>(clusters, team.warp(), team.warps());
    std::uint32_t* own_row = rows + team.warp() * phi_bins;

    deal(team, own, layer, own_row, nullptr);
    team.barrier();
    counts_to_cursors(team, rows, offsets[0] + extent.hits_below);
    team.barrier();
    deal(team, own, layer, own_row, cluster_of_hit);
  }

  template <class Team>
  ISOKERN_INLINE Extent find_extent(const Team& team, const std::uint32_t* offsets,
                                    int layer) const {
    constexpr Extent nothing{0, none, 0};
    Extent& shared = *team.template scratch<Extent>();
    if (team.rank() == 0) shared = nothing;
    Extent own = nothing;
    for (int module = team.rank(); module < modules; module += team.size()) {
      const int its_layer = outlines[module].layer;
      if (its_layer < layer) own.hits_below += offsets[module + 1] - offsets[module];
      if (its_layer != layer) continue;
      own.begin = min(own.begin, offsets[module]);
      own.end = offsets[module + 1];
    }
    own = {team.warp_sum(own.hits_below), team.warp_min(own.begin), team.warp_max(own.end)};
    team.barrier();
    if (team.lane() == 0) {
      atomic_add(&shared.hits_below, own.hits_below);
      atomic_min(&shared.begin, own.begin);
      atomic_max(&shared.end, own.end);
    }
    team.barrier();
    return shared;
  }

  /// Advances each hit's cursor, and writes its cluster there if `places` is given.
  template <class Team>
  ISOKERN_INLINE void deal(const Team& team, Range clusters, int layer, std::uint32_t* cursors,
                           std::uint32_t* places) const {
    for (int first = clusters.begin; first < clusters.end; first += Team::lanes) {
      const int cluster = first + team.lane();
      const std::uint32_t bin = cluster < clusters.end ? keys[cluster] - layer * phi_bins : none;
      const bool in_layer = bin < phi_bins;
      std::uint32_t peers = team.ballot(in_layer);
      if constexpr (Team::lanes > 1) {
        ISOKERN_UNROLL
        for (int bit = 1; bit < phi_bins; bit *= 2) {
          const std::uint32_t set = team.ballot((bin & bit) != 0);
          peers &= (bin & bit) != 0 ? set : ~set;
        }
      }
      const int rank = popcount(peers & team.lanes_below());
      const std::uint32_t cursor = in_layer ? cursors[bin] : 0;
      team.warp_barrier();
      if (in_layer && rank == 0) cursors[bin] = cursor + popcount(peers);
      if (in_layer && places != nullptr) places[cursor + rank] = cluster;
      team.warp_barrier();
    }
  }

  /// The team has a thread for each bin.
  template <class Team>
  ISOKERN_INLINE void counts_to_cursors(const Team& team, std::uint32_t* rows,
                                        std::uint32_t first_hit) const {
    std::uint32_t* offsets = bin_offsets + team.index() * phi_bins;

    const int bin = team.rank();
    const int warps = bin < phi_bins ? team.warps() : 0;
    std::uint32_t total = 0;
    for (int warp = 0; warp < warps; ++warp) total += rows[warp * phi_bins + bin];
    const Prefix<std::uint32_t> hits = team.prefix(total, rows + team.warps() * phi_bins);
    std::uint32_t cursor = first_hit + hits.before;
    if (bin < phi_bins) offsets[bin] = cursor;
    if (bin == 0 && team.index() == team.count() - 1) offsets[phi_bins] = first_hit + hits.total;
    for (int warp = 0; warp < warps; ++warp) {
      const std::uint32_t count = rows[warp * phi_bins + bin];
      rows[warp * phi_bins + bin] = cursor;
      cursor += count;
    }
  }
};

template <int Lanes, class Exec>
void order_by_warps(const char* label, const Exec& exec, int teams, const PhiOrder& order) {
  // A few layers cannot fill a GPU, so there large teams cut the latency of the fullest.
  constexpr int few_teams = 100;
  const int warps =
      teams < few_teams && OrderByWarps::scratch_bytes(32) <= scratch_limit<Exec>() ? 32 : 8;
  launch_warp_teams<Lanes, TeamBounds<1024, 1>>(
      label, exec, {teams, warps, OrderByWarps::scratch_bytes(warps)}, OrderByWarps{order});
}

}  // namespace isokern::pixel::detail
