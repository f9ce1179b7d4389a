#pragma once

#include <isokern/pixel/hits.hpp>
#include <span>

namespace isokern::pixel {

/// Doublets are ordered by event, layer pair, inner hit and outer hit.
template <class Exec>
struct Doublets {
  /// At event x pairs + pair, that pair's first doublet; one more entry holds the total.
  GrowingArray<std::int64_t, Exec> pair_offsets;
  GrowingArray<Doublet, Exec> list;

  // For the stages that follow:
  std::vector<LayerPair> pairs;
  /// For each hit, and each layer pair that starts in its layer, the doublets that start on it.
  GrowingArray<detail::DoubletRun, Exec> runs;
  detail::KeptTable<Exec> plans;
};

/// Lists every two hits of a layer pair for which, with dr = r_out - r_in and dphi in radians,
///   min_z <= z_in <= max_z,   |wrapped iphi difference| <= max_diphi,   0 <= dr <= max_dr,
///   |z_in r_out - r_in z_out| <= max_z0 dr,   dphi^2 (4 min_radius^2 - r_in r_out) <= dr^2,
/// in float64, and that pass the size cuts if those are enabled. `pairs` is on the host. Waits for
/// `exec` once, to size `doublets`. Throws InvalidArgument if a pair names a missing layer or one
/// layer twice, or a cut is negative or NaN.
template <class Exec>
void find_doublets(const Exec& exec, const Hits<Exec>& hits, std::span<const LayerPair> pairs,
                   const DoubletOptions& options, Doublets<Exec>& doublets,
                   Workspace<Exec>& workspace);

}  // namespace isokern::pixel
