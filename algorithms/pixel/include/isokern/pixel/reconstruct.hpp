#pragma once

#include <isokern/pixel/tracks.hpp>
#include <optional>

namespace isokern::pixel {
namespace detail {

/// What a small batch is expected to need at most, from those before it.
struct ExpectedSizes {
  std::int64_t clusters = 0;
  std::int64_t doublets = 0;
  std::int64_t connections = 0;
  std::int64_t tracks = 0;
};

}  // namespace detail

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
