#pragma once

#include <isokern/pixel/clusters.hpp>

namespace isokern::pixel {

/// One hit a cluster, ordered by event, layer, phi bin and cluster.
template <class Exec>
struct Hits {
  std::int64_t events = 0;
  int layers = 0;
  std::vector<int> barrel_layers;  ///< Rising. The other layers are discs.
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
  GrowingArray<std::uint16_t, Exec> layer;
  GrowingArray<std::uint32_t, Exec> module;  ///< `invalid_module` if a table gave none.
  GrowingArray<float, Exec> sigma_x;         ///< The error along the module's rows.
  GrowingArray<float, Exec> sigma_y;         ///< And along its columns.
  /// Of the cluster along the columns, in eighths of a pixel and at most 1023. It is negative if
  /// the cluster touches the first or the last column, and 0 if unknown.
  GrowingArray<std::int16_t, Exec> length;
  /// The least row x 65536 + column in the cluster: its name, in whatever order the digis come.
  GrowingArray<std::uint32_t, Exec> least_pixel;

  [[nodiscard]] std::int64_t count() const { return static_cast<std::int64_t>(cluster.size()); }
};

/// Places the `clusters` that were found from `digis` and `detector`. Does not wait for `exec`.
/// Throws InvalidArgument if their sizes disagree or the beam is not finite.
template <class Exec>
void find_hits(const Exec& exec, const Digis<Exec>& digis, const Clusters<Exec>& clusters,
               const Detector<Exec>& detector, const HitOptions& options, Hits<Exec>& hits,
               Workspace<Exec>& workspace);

}  // namespace isokern::pixel
