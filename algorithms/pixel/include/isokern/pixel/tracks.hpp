#pragma once

#include <isokern/pixel/connections.hpp>

namespace isokern::pixel {

/// Every ntuplet, ordered by its doublets from the inside out, and so by event.
template <class Exec>
struct Tracks {
  /// The most hits that the layer pairs allow a track.
  int width = 0;
  /// Event e owns tracks [event_offsets(e), event_offsets(e + 1)).
  GrowingArray<std::uint32_t, Exec> event_offsets;
  GrowingArray<EventStatus, Exec> status;  ///< For each event.

  // For each track:
  GrowingArray<std::uint16_t, Exec> length;  ///< Its number of hits.
  /// At track x width + k, its hit number k from the inside, or `no_hit`.
  GrowingArray<std::uint32_t, Exec> hits;
  /// At the same place, the doublet from that hit to the next.
  GrowingArray<std::uint32_t, Exec> doublets;
  GrowingArray<Fate, Exec> fate;
  GrowingArray<TrackFit, Exec> fit;  ///< Empty until `fit_tracks` has run.

  detail::KeptTable<Exec> plans;
  detail::KeptTable<Exec> fit_plans;

  [[nodiscard]] std::int64_t count() const { return static_cast<std::int64_t>(length.size()); }
};

/// Lists each path along connections, through doublets that are not killed, that starts in a start
/// layer and cannot go on. Its fate is `shorter` or `unselected`. Waits for `exec` once, to size
/// `tracks`. Throws InvalidArgument if the layer pairs form a loop.
template <class Exec>
void find_ntuplets(const Exec& exec, const Hits<Exec>& hits, const Doublets<Exec>& doublets,
                   const Connections<Exec>& connections, const NtupletOptions& options,
                   Tracks<Exec>& tracks, Workspace<Exec>& workspace);

/// Fits a broken line, which allows for scattering, to each track that is not `shorter`, and
/// makes it `unselected` again. A hit's
/// two errors lie along the axes of its module. If `detector` has no geometry, they lie along phi,
/// and along z in the barrel or r in a disc. Does not wait for `exec`.
template <class Exec>
void fit_tracks(const Exec& exec, const Hits<Exec>& hits, const Detector<Exec>& detector,
                const FitOptions& options, Tracks<Exec>& tracks, Workspace<Exec>& workspace);

/// Settles the fate of each fitted track. Of two with equal |d0|, the one with the lower list of
/// hits wins, where hits are compared by module, least pixel and position. Does not wait for
/// `exec`.
template <class Exec>
void select_tracks(const Exec& exec, const Hits<Exec>& hits, const Doublets<Exec>& doublets,
                   const QualityOptions& options, Tracks<Exec>& tracks, Workspace<Exec>& workspace);

}  // namespace isokern::pixel
