#pragma once

#include <isokern/pixel/doublets.hpp>
#include <isokern/pixel/track_types.hpp>

namespace isokern::pixel {

/// The links of the cellular automaton: which doublets may follow which on a track.
template <class Exec>
struct Connections {
  /// Doublet d is the inner one of connections [offsets(d), offsets(d + 1)).
  GrowingArray<std::uint32_t, Exec> offsets;
  GrowingArray<Connection, Exec> list;  ///< Ordered by inner and then outer doublet.
  /// For each doublet, 1 if the fishbone has killed it. Empty until that has run.
  GrowingArray<std::uint8_t, Exec> killed;

  detail::KeptTable<Exec> plans;
};

/// Connects the `doublets` that were found from `hits`. Waits for `exec` once, to size the list.
/// Throws InvalidArgument if a cut is negative or NaN, or if the batch has more than
/// `max_batch_size` doublets or connections.
template <class Exec>
void connect_doublets(const Exec& exec, const Hits<Exec>& hits, const Doublets<Exec>& doublets,
                      const ConnectionOptions& options, Connections<Exec>& connections,
                      Workspace<Exec>& workspace);

/// Where modules overlap, a particle leaves two hits in one layer. This kills a connected doublet
/// if a strictly shorter one ends on the same hit, starts in another module and is aligned with it.
/// Does not wait for `exec`.
template <class Exec>
void apply_fishbone(const Exec& exec, const Hits<Exec>& hits, const Doublets<Exec>& doublets,
                    const FishboneOptions& options, Connections<Exec>& connections,
                    Workspace<Exec>& workspace);

}  // namespace isokern::pixel
