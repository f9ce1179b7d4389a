#include "pixel_truth.hpp"

#include <isokern/core/error.hpp>

namespace isokern::cli {

PixelTruth::PixelTruth(const PixelSource& source, std::unique_ptr<io::ParticleFiles> files,
                       pixel::ValidationOptions options)
    : files_(std::move(files)),
      options_(std::move(options)),
      links_have_pt_(source.traits().has_pt) {
  detail::require(options_.min_pt == 0 || files_ || links_have_pt_,
                  "--particle-min-pt needs --particles, or a column 'pt' in ",
                  source.traits().truth_path);
  if (!files_) return;
  if (const io::EventKeys* keys = source.keys()) {
    listed_ = io::list_events(*keys, &files_->keys()).events;
  } else {
    by_number_.emplace(files_->keys());
  }
}

pixel::ParticleTable PixelTruth::particles_of(const io::PixelBatch& batch,
                                              std::size_t first_event) const {
  pixel::ParticleTable table(batch.events.size());
  for (std::size_t k = 0; k < table.size(); ++k) {
    if (files_) {
      table[k] =
          files_->of(by_number_ ? by_number_->of(first_event + k) : listed_[first_event + k].links);
      continue;
    }
    for (const auto& [id, pt] : batch.pt[k]) {
      if (pt > 0) table[k].push_back({.id = id, .pt = pt});
    }
  }
  return table;
}

BatchTruth PixelTruth::of(const io::PixelBatch& batch, std::size_t first_event,
                          const runtime::PixelResultsInPlace& results) const {
  const pixel::ParticleTable particles = particles_of(batch, first_event);
  BatchTruth made{runtime::truth_of(results, &particles, options_), {}};
  if (!results.tracks.status.empty())
    made.matches = pixel::match_tracks(made.truth, runtime::tracks_of(results));
  return made;
}

}  // namespace isokern::cli
