#pragma once

#include <isokern/runtime/pixel.hpp>

namespace isokern::bench {

struct PixelSample {
  runtime::PixelSetup setup;
  pixel::DigiTable digis;
  pixel::LinkTable links;
};

bool has_cms_event();
/// As Patatrack unpacks and calibrates them.
pixel::DigiTable cms_digis();
/// To doublets, with CMS's cuts on charge, beam spot and layer pairs.
runtime::PixelSetup cms_setup(std::vector<pixel::Module> modules);

/// Copies of CMS's event, with one pixel in a thousand read out twice. It has no truth, so each
/// cluster gets a particle, and a tenth of the pixels a second one.
PixelSample cms_events(int events);
PixelSample simulated_events(int events);
/// Fills a 60 x 60 block of one module of the first event.
PixelSample with_full_module(PixelSample sample);
/// One event of modules with `occupancy` digis each, on random pixels.
PixelSample even_modules(int modules, int occupancy);

}  // namespace isokern::bench
