#pragma once

// The library's validation, on a batch's results where the host can read them.

#include <isokern/pixel/validation.hpp>
#include <isokern/runtime/pixel_results.hpp>

namespace isokern::runtime {

using pixel::PairQuality;

/// As pixel::find_truth, from a chain's results. Needs the hits and the association. `particles`
/// may be null.
pixel::Truth truth_of(const PixelResultsInPlace& results, const pixel::ParticleTable* particles,
                      const pixel::ValidationOptions& options);

/// For pixel::match_tracks and pixel::TrackQuality::add.
inline pixel::TrackList tracks_of(const PixelResultsInPlace& results) {
  const auto& tracks = results.tracks;
  return {tracks.width, tracks.event_offsets, tracks.hits, tracks.fate, tracks.fit};
}

/// Adds a batch to `quality`, which has an entry a pair. Without `truth` it counts only doublets.
void add_pair_quality(const std::vector<pixel::LayerPair>& pairs,
                      const PixelResultsInPlace& results, const pixel::Truth* truth,
                      std::vector<PairQuality>& quality);
/// The same, with the truth taken from the links of `results`, and every particle selected.
void add_pair_quality(const std::vector<pixel::LayerPair>& pairs, const PixelResults& results,
                      std::vector<PairQuality>& quality);

}  // namespace isokern::runtime
