#pragma once

// What the stages share on the way to a launch.

#include <isokern/core/detail/packing.hpp>
#include <isokern/core/detail/team.hpp>
#include <isokern/core/error.hpp>
#include <isokern/core/workspace.hpp>
#include <isokern/pixel/tracks.hpp>

#include "check_arguments.hpp"
#include "indexing.hpp"
#include "layer_graph.hpp"

namespace isokern::pixel::detail {

template <class Exec>
void check_digis(const Digis<Exec>& digis) {
  const std::size_t size = digis.module.size();
  require_size("digis.row", digis.row.size(), size);
  require_size("digis.col", digis.col.size(), size);
  require_size("digis.charge", digis.charge.size(), size);
  check_event_offsets("digis", digis.event_offsets, size);
}

template <class Exec>
void check_clusters_of(const Digis<Exec>& digis, const Clusters<Exec>& clusters) {
  check_digis(digis);
  require_size("clusters.of_digi", clusters.of_digi.size(), digis.module.size());
  require_size("digis.event_offsets", digis.event_offsets.size(), clusters.events + 1);
}

template <class Exec>
void check_doublets_of(const Hits<Exec>& hits, const Doublets<Exec>& doublets) {
  check_cuts(doublets.pairs, {}, hits.layers);
  require_size("doublets.pair_offsets", doublets.pair_offsets.size(),
               hits.events * doublets.pairs.size() + 1);
  require_size("doublets.runs", doublets.runs.size(),
               hits.count() * runs_per_hit(doublets.pairs, hits.layers));
}

template <class Exec>
void check_connections_of(const Hits<Exec>& hits, const Doublets<Exec>& doublets,
                          const Connections<Exec>& connections) {
  check_doublets_of(hits, doublets);
  require_size("connections.offsets", connections.offsets.size(), doublets.list.size() + 1);
}

template <class Exec>
void check_tracks_of(const Hits<Exec>& hits, const Tracks<Exec>& tracks) {
  require_size("tracks.event_offsets", tracks.event_offsets.size(), hits.events + 1);
}

template <class Exec>
Events take_events(const std::vector<std::int64_t>& offsets, WorkspaceScope<Exec>& scope) {
  const int count = static_cast<int>(offsets.size()) - 1;
  const int items = static_cast<int>(offsets.back());
  if (count <= 1) return {nullptr, nullptr, 0, count, items};
  // About four hints an event follow the offsets, so that one copy takes both.
  const int shift = bit_width(items / count / 4);
  std::vector<int> words(offsets.begin(), offsets.end());
  for (int hint = 0, event = 0; hint <= (items >> shift) + 1; ++hint) {
    while (event + 1 < count && offsets[event + 1] <= std::int64_t{hint} << shift) ++event;
    words.push_back(event);
  }
  const int* copy = scope.take_copy(words).data();
  return {copy, copy + offsets.size(), shift, count, items};
}

/// The columns of Digis, without gaps.
template <class Exec>
struct PackedDigis {
  Array<const std::uint32_t, Exec> module;
  Array<const std::uint16_t, Exec> row;
  Array<const std::uint16_t, Exec> col;
  Array<const std::uint32_t, Exec> charge;

  PackedDigis(const Digis<Exec>& digis, WorkspaceScope<Exec>& scope)
      : module(packed(digis.module, scope)),
        row(packed(digis.row, scope)),
        col(packed(digis.col, scope)),
        charge(packed(digis.charge, scope)) {}
};

}  // namespace isokern::pixel::detail
