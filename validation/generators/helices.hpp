#pragma once

#include <cstdint>
#include <isokern/pixel/track_types.hpp>
#include <vector>

namespace isokern::generators {

/// A cylinder about the beam, or a disc across it. Lengths are in cm.
struct Surface {
  bool barrel;
  double position;  ///< A cylinder's radius, or a disc's z.
  double low;       ///< Its extent: in z for a cylinder, and in r for a disc.
  double high;
};

/// Four cylinders, three discs forward and three backward, about where CMS's are.
std::vector<Surface> phase1_surfaces();
/// So many cylinders, 3 cm apart and long enough for any track.
std::vector<Surface> cylinders(int count);
/// Each of so many layers with the next, with wide cuts.
std::vector<pixel::LayerPair> neighbouring_pairs(int layers);

/// A particle as it leaves the beam, in the terms of pixel::TrackFit.
struct TrueHelix {
  int charge;
  double pt;
  double cot_theta;
  double phi;
  double d0;
  double z0;
};

/// A row of a table of hits. Its errors lie along phi, and along z in the barrel or r in a disc.
struct HelixHit {
  std::uint16_t layer;
  std::uint32_t module;
  float x, y, z;
  std::int16_t length;
  std::int64_t helix;  ///< Counted through the batch; -1 for noise.
};

struct HelixEvents {
  std::vector<std::int64_t> event_offsets{0};
  std::vector<HelixHit> hits;
  std::vector<TrueHelix> helices;
};

/// Particles that scatter as the fit supposes: by a Gaussian kink at each hit, for the material on
/// the way to the hits on either side. Their hits have Gaussian errors.
struct HelixGun {
  static constexpr int modules_per_layer = 16;

  std::vector<Surface> surfaces = phase1_surfaces();
  int particles = 100;
  double min_pt = 0.6;  ///< The logarithm of pT is uniform.
  double max_pt = 15;
  double max_eta = 2.4;
  double sigma_d0 = 0.01;
  double sigma_z0 = 3.5;
  double field = pixel::FitOptions().field;
  double material = pixel::FitOptions().material;
  double sigma_x = 0.0015;
  double sigma_y = 0.003;
  double overlapping = 0;  ///< The share of crossings with a second hit, in another module.
  double missed = 0;       ///< The share that leave no hit.
  int noise_hits = 0;

  [[nodiscard]] HelixEvents draw(int events, std::uint64_t seed) const;
};

}  // namespace isokern::generators
