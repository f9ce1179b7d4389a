#pragma once

#include <isokern/runtime/pixel.hpp>

#include "validation/generators/raw.hpp"

namespace isokern::bench {

/// Batches that successive calls take in turn, and a setup that leads from them to tracks.
struct RawBatches {
  runtime::PixelSetup setup;
  std::vector<generators::RawSample> batches;  ///< Their cabling and gains are the setup's.
};

/// One batch of copies of CMS's event.
RawBatches cms_raw_events(int events);
/// Eight batches of that event. Each lacks other FEDs, from none to seven of the 108.
RawBatches varied_cms_raw_events();
RawBatches simulated_raw_events(int events);
/// Eight batches of one event each, all different.
RawBatches varied_simulated_raw_events();

}  // namespace isokern::bench
