#pragma once

// Ntuplets are paths through the graph of doublets, and can be exponentially many. So they are
// first counted, from the outermost layers inward. The counts then lead straight to a doublet's
// n-th path, with no stack and no dead end.

#include <isokern/pixel/track_types.hpp>

#include "expansion.hpp"

namespace isokern::pixel::detail {

struct LayerRole {
  int height;  ///< The most doublets that can follow one another from this layer.
  int starts;  ///< Whether a track may start in it.
};

/// Each event's hits, from the offsets of their phi bins.
struct EventsOfHits {
  const std::uint32_t* bin_offsets;
  int bins_an_event;
  int events;

  [[nodiscard]] ISOKERN_INLINE std::uint32_t first_hit(int event) const {
    return bin_offsets[event * bins_an_event];
  }
  [[nodiscard]] ISOKERN_INLINE int event_of(std::uint32_t hit) const {
    return partition_point({0, events - 1}, [&](int event) { return first_hit(event + 1) <= hit; });
  }
};

/// A doublet that is inner in any connection goes by the number of its first one.
struct PathGraph {
  /// Counts stop here, which is above any limit.
  static constexpr std::uint32_t too_many = max_batch_size + 1;

  EventsOfHits events;
  const std::uint16_t* layer_of_hit;
  const LayerRole* layers;
  const Doublet* doublets;
  const std::uint32_t* offsets;
  const Connection* connections;
  const std::uint8_t* killed;  ///< Null without a fishbone.
  int least_steps;             ///< The connections that a path needs to be an ntuplet.
  /// At first connection x (least_steps + 1) + steps: the paths from that doublet that cannot go
  /// on, and have at least so many connections.
  std::uint32_t* counts;
  std::uint64_t* ntuplets_of_event;  ///< These start as zeros.

  [[nodiscard]] ISOKERN_INLINE bool lives(std::uint32_t doublet) const {
    return killed == nullptr || killed[doublet] == 0;
  }

  /// The living doublet that goes by the number of `connection`, or `none`.
  [[nodiscard]] ISOKERN_INLINE std::uint32_t doublet_named(std::int64_t connection) const {
    const std::uint32_t doublet = connections[connection].inner;
    return offsets[doublet] == connection && lives(doublet) ? doublet : none;
  }

  [[nodiscard]] ISOKERN_INLINE bool may_start(std::uint32_t doublet) const {
    return layers[layer_of_hit[doublets[doublet].inner]].starts != 0;
  }

  [[nodiscard]] ISOKERN_INLINE std::uint32_t& count_at(std::int64_t connection, int steps) const {
    return counts[connection * (least_steps + 1) + steps];
  }

  /// As in `counts`, for any doublet.
  [[nodiscard]] ISOKERN_INLINE std::uint32_t paths_from(std::uint32_t doublet, int steps) const {
    if (!lives(doublet)) return 0;
    if (offsets[doublet] == offsets[doublet + 1]) return steps == 0 ? 1 : 0;
    return count_at(offsets[doublet], steps);
  }
};

/// Counts for the doublets that end in a layer of one height. Those of lower heights are done.
struct CountPaths {
  PathGraph graph;
  int height;

  ISOKERN_INLINE void operator()(std::int64_t first) const {
    const std::uint32_t doublet = graph.doublet_named(first);
    if (doublet == none) return;
    const Doublet hits = graph.doublets[doublet];
    if (graph.layers[graph.layer_of_hit[hits.outer]].height != height) return;
    const std::uint32_t end = graph.offsets[doublet + 1];
    // A path's first step counts toward those that it needs, so 0 and 1 have the same sum.
    std::uint64_t paths = 0;
    for (int steps = 1; steps <= graph.least_steps; ++steps) {
      paths = 0;
      for (std::int64_t k = first; k < end; ++k) {
        paths += graph.paths_from(graph.connections[k].outer, steps - 1);
      }
      paths = min<std::uint64_t>(paths, PathGraph::too_many);
      graph.count_at(first, steps) = static_cast<std::uint32_t>(paths);
      // If all its followers are killed, the doublet is itself the end of a path.
      if (steps == 1) graph.count_at(first, 0) = max<std::uint32_t>(paths, 1);
    }
    if (paths != 0 && graph.may_start(doublet)) {
      atomic_add(graph.ntuplets_of_event + graph.events.event_of(hits.inner), paths);
    }
  }
};

struct TrackRows {
  int width;
  std::uint16_t* length;
  std::uint32_t* hits;
  std::uint32_t* doublets;
};

/// The source of an Expansion whose items are connections, of which those that name a doublet add
/// the ntuplets that start with it. Of each it writes only that doublet and, in place of the first
/// hit, the number of its path from there.
struct NtupletSource {
  PathGraph graph;
  Length connection_count;
  std::uint64_t max_ntuplets;
  std::uint32_t* memos;  ///< For each connection, its count.
  std::uint32_t*
      longest;  ///< For each doublet, the most hits of an ntuplet through it; from zeros.
  TrackRows tracks;

  [[nodiscard]] ISOKERN_INLINE std::uint32_t count_ntuplets(int connection) const {
    const std::uint32_t doublet = graph.doublet_named(connection);
    if (doublet == none || !graph.may_start(doublet)) return 0;
    const int event = graph.events.event_of(graph.doublets[doublet].inner);
    if (graph.ntuplets_of_event[event] > max_ntuplets) return 0;
    return graph.count_at(connection, graph.least_steps);
  }

  /// The doublet after `doublet` on its path number `rank` of those with at least `steps`
  /// connections, or `none`. `rank` becomes the path's number from there.
  ISOKERN_INLINE std::uint32_t follow(std::uint32_t doublet, int steps, std::uint32_t& rank) const {
    for (std::uint32_t k = graph.offsets[doublet]; k < graph.offsets[doublet + 1]; ++k) {
      const std::uint32_t next = graph.connections[k].outer;
      const std::uint32_t paths = graph.paths_from(next, max(steps - 1, 0));
      if (rank < paths) return next;
      rank -= paths;
    }
    return none;
  }

  ISOKERN_INLINE void follow_to_end(std::int64_t track) const {
    std::uint32_t* own_hits = tracks.hits + track * tracks.width;
    std::uint32_t* own_doublets = tracks.doublets + track * tracks.width;
    const std::uint32_t start = own_doublets[0];
    std::uint32_t rank = own_hits[0];
    int hits = 1;
    own_hits[0] = graph.doublets[start].inner;
    for (std::uint32_t doublet = start; doublet != none; ++hits) {
      own_doublets[hits - 1] = doublet;
      own_hits[hits] = graph.doublets[doublet].outer;
      doublet = follow(doublet, graph.least_steps + 1 - hits, rank);
    }
    tracks.length[track] = static_cast<std::uint16_t>(hits);
    for (int k = 0; k < hits - 1; ++k) atomic_max(longest + own_doublets[k], hits);
    for (int k = hits - 1; k < tracks.width; ++k) own_doublets[k] = no_hit;
    for (int k = hits; k < tracks.width; ++k) own_hits[k] = no_hit;
  }

  struct Part {
    const NtupletSource& source;
    Range items;

    [[nodiscard]] ISOKERN_INLINE std::int64_t count(int connection) const {
      return source.memos[connection] = source.count_ntuplets(connection);
    }
    [[nodiscard]] ISOKERN_INLINE std::int64_t recount(int connection) const {
      return source.memos[connection];
    }
    [[nodiscard]] ISOKERN_INLINE std::int64_t write(int connection, std::int64_t place) const {
      const std::uint32_t ntuplets = source.memos[connection];
      for (std::uint32_t rank = 0; rank < ntuplets; ++rank) {
        const std::int64_t row = (place + rank) * source.tracks.width;
        source.tracks.doublets[row] = source.graph.connections[connection].inner;
        source.tracks.hits[row] = rank;
      }
      return ntuplets;
    }
    ISOKERN_INLINE void placed(std::int64_t /*begin*/, std::int64_t /*end*/) const {}
  };

  [[nodiscard]] ISOKERN_INLINE Part part(int index, int parts) const {
    return {*this, items_of_part({0, static_cast<int>(connection_count.get())}, index, parts)};
  }
};

struct FollowPaths {
  NtupletSource source;

  ISOKERN_INLINE void operator()(std::int64_t track) const { source.follow_to_end(track); }
};

/// Item i gives track i its first fate, and event i its offset and status.
struct FinishNtuplets {
  NtupletSource source;
  Length track_count;
  Fate* fate;
  std::uint32_t* event_offsets;
  EventStatus* status;

  ISOKERN_INLINE void operator()(std::int64_t item) const {
    const auto tracks = static_cast<int>(track_count.get());
    if (tracks < 0) return;
    if (item < tracks) fate[item] = is_shorter(item) ? Fate::shorter : Fate::unselected;
    const EventsOfHits& events = source.graph.events;
    if (item == events.events) event_offsets[item] = tracks;
    if (item >= events.events) return;
    const std::uint32_t first_hit = events.first_hit(item);
    event_offsets[item] =
        partition_point({0, first_hit == 0 ? 0 : tracks}, [&](std::int64_t track) {
          return source.tracks.hits[track * source.tracks.width] < first_hit;
        });
    status[item] = source.graph.ntuplets_of_event[item] > source.max_ntuplets
                       ? EventStatus::too_many_ntuplets
                       : EventStatus::ok;
  }

  [[nodiscard]] ISOKERN_INLINE bool is_shorter(std::int64_t track) const {
    const std::uint32_t hits = source.tracks.length[track];
    const std::uint32_t* doublets = source.tracks.doublets + track * source.tracks.width;
    bool shorter = false;
    for (std::uint32_t k = 0; k + 1 < hits; ++k) shorter |= source.longest[doublets[k]] > hits;
    return shorter;
  }
};

}  // namespace isokern::pixel::detail
