#pragma once

#include <array>
#include <cstdint>
#include <isokern/pixel/tables.hpp>
#include <isokern/pixel/types.hpp>
#include <map>
#include <vector>

namespace isokern::generators {

/// Four cylinders of ladders, with the sizes of CMS's Phase-1 barrel, in cm.
std::vector<pixel::Module> barrel();
/// Each layer with the next, and with the one after it.
std::vector<pixel::LayerPair> barrel_pairs();

/// Where a particle crossed the middle of a sensor.
struct Crossing {
  std::uint64_t particle;
  int layer;
  std::array<double, 3> position;
};

struct PixelEvents {
  pixel::DigiTable digis;  ///< By module, column and row, as a readout chip sends them.
  pixel::LinkTable links;  ///< In the order that association needs.
  std::vector<std::vector<Crossing>> crossings;     ///< For each event.
  std::vector<std::map<std::uint64_t, double>> pt;  ///< For each event, of each particle.
};

/// Helices through the `barrel` in a field of 3.8 T, with no scattering. A particle leaves charge
/// along its path through each sensor. The defaults give about 48,000 digis an event.
struct BarrelCollisions {
  int particles = 3900;
  double min_pt = 0.3;  ///< GeV.
  int noisy_pixels = 500;
  double repeated = 0.001;  ///< The share of pixels that are read out twice.

  [[nodiscard]] PixelEvents draw(int events, std::uint64_t seed) const;
};

}  // namespace isokern::generators
