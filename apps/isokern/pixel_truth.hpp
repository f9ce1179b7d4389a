#pragma once

#include <isokern/runtime/pixel.hpp>
#include <memory>
#include <optional>
#include <vector>

#include "io/pixel/particles.hpp"
#include "pixel_source.hpp"

namespace isokern::cli {

/// One batch's particles, and those of its tracks.
struct BatchTruth {
  pixel::Truth truth;
  std::vector<pixel::TrackMatch> matches;
};

/// Finds the particles of each batch, with their momenta from files of particles or else from the
/// links. Failures throw InvalidArgument.
class PixelTruth {
 public:
  /// `files` may be null.
  PixelTruth(const PixelSource& source, std::unique_ptr<io::ParticleFiles> files,
             pixel::ValidationOptions options);

  [[nodiscard]] bool needs_pt_of_links() const { return !files_ && links_have_pt_; }

  /// `first_event` is the place of the batch's first among all the events.
  [[nodiscard]] BatchTruth of(const io::PixelBatch& batch, std::size_t first_event,
                              const runtime::PixelResultsInPlace& results) const;

 private:
  [[nodiscard]] pixel::ParticleTable particles_of(const io::PixelBatch& batch,
                                                  std::size_t first_event) const;

  std::unique_ptr<io::ParticleFiles> files_;
  pixel::ValidationOptions options_;
  bool links_have_pt_;
  // Which of the files' events belong to each of the source's: one of these.
  std::vector<io::Event> listed_;
  std::optional<io::EventsByNumber> by_number_;
};

}  // namespace isokern::cli
