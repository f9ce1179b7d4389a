#pragma once

#include <isokern/pixel/tracks.hpp>
#include <optional>

namespace isokern::pixel {
namespace detail {

/// The lists whose lengths a stage finds out.
enum List { cluster_list, doublet_list, connection_list, track_list, lists };
using Lengths = std::array<std::int64_t, lists>;

/// What a small batch is expected to need at most, from those before it.
struct ExpectedSizes {
  Lengths lengths{1 << 14, 1 << 17, 1 << 13, 1 << 12};
  std::size_t cleared_bytes = 0;
  /// Lets tests take this path without a GPU.
  bool bets_on_cpu = false;
};

}  // namespace detail

/// The options of every stage of `reconstruct`.
struct ChainOptions {
  ClusterOptions clusters;
  HitOptions hits;
  std::vector<LayerPair> pairs;
  DoubletOptions doublets;
  std::optional<TrackOptions> tracks;  ///< Without them, the chain ends with doublets.
};

/// The outputs of every stage. Pass the same one to each call, which then allocates nothing.
template <class Exec>
struct Reconstruction {
  Clusters<Exec> clusters;
  Hits<Exec> hits;
  Doublets<Exec> doublets;
  Connections<Exec> connections;
  Tracks<Exec> tracks;
  detail::ExpectedSizes expected;
};

/// All stages from clusters on, with the results and errors of calling them in turn. For a few
/// events on a GPU this is faster: it queues them all with room for what earlier calls needed,
/// waits once, and starts again only if that was too little.
template <class Exec>
Status reconstruct(const Exec& exec, const Digis<Exec>& digis, const Detector<Exec>& detector,
                   const ChainOptions& options, Reconstruction<Exec>& reconstruction,
                   Workspace<Exec>& workspace);

}  // namespace isokern::pixel
