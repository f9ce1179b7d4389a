#pragma once

#include <isokern/pixel/clusters.hpp>

namespace isokern::pixel {

/// One hit a cluster, ordered by event, layer, phi bin and cluster.
template <class Exec>
struct Hits {
  std::int64_t events = 0;
  int layers = 0;
  /// At (event x layers + layer) x phi_bins + bin, that bin's first hit; one more entry holds the
  /// total. A hit's bin is (iphi + 32768) / (65536 / phi_bins).
  GrowingArray<std::uint32_t, Exec> bin_offsets;

  // For each hit:
  GrowingArray<std::uint32_t, Exec> cluster;
  GrowingArray<float, Exec> local_x;
  GrowingArray<float, Exec> local_y;
  GrowingArray<float, Exec> x;  ///< Global positions are measured from the beam.
  GrowingArray<float, Exec> y;
  GrowingArray<float, Exec> z;
  GrowingArray<float, Exec> r;
  GrowingArray<std::int16_t, Exec> iphi;  ///< phi x 32768 / pi, to the nearest integer.

  [[nodiscard]] std::int64_t count() const { return static_cast<std::int64_t>(cluster.size()); }
};

/// Places the `clusters` that were found from `digis` and `detector`. Does not wait for `exec`.
/// Throws InvalidArgument if their sizes disagree or the beam is not finite.
template <class Exec>
void find_hits(const Exec& exec, const Digis<Exec>& digis, const Clusters<Exec>& clusters,
               const Detector<Exec>& detector, const HitOptions& options, Hits<Exec>& hits,
               Workspace<Exec>& workspace);

}  // namespace isokern::pixel
