#pragma once

#include <isokern/runtime/pixel.hpp>

#include "validation/cases/family.hpp"
#include "validation/generators/helices.hpp"
#include "validation/generators/raw.hpp"

namespace isokern::cases {

/// Takes digis in the generated barrel to doublets.
runtime::PixelSetup barrel_setup(pixel::Estimator estimator);
/// Takes the raw words of `sample`, which is of that barrel, to tracks.
runtime::PixelSetup setup_for(const generators::RawSample& sample);
/// Takes the hits of `gun` to tracks: by CMS's layer pairs if it has discs, and else from each
/// layer to the next.
runtime::PixelSetup setup_for(const generators::HelixGun& gun);

/// Those of `setup`, which gets the defaults if it has none.
inline pixel::TrackOptions& track_options(runtime::PixelSetup& setup) {
  return setup.tracks ? *setup.tracks : setup.tracks.emplace();
}

runtime::PixelResults run_hits(const runtime::PixelChain& chain,
                               const generators::HelixEvents& events);

/// Whether each word of `results` is what the encoder sent.
bool words_agree(const generators::RawSample& sample, const runtime::PixelResults& results);

/// The pixel family's cases of unpacking and tracking.
std::vector<Validation> validations_of_tracks();

}  // namespace isokern::cases
