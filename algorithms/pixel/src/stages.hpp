#pragma once

// The stages on a Pipeline, which the public calls and `reconstruct` share. While it bets, each
// list is as long as its room, and the `resize` functions cut the lists to their true lengths
// afterwards.

#include "pipeline.hpp"

namespace isokern::pixel::detail {

/// What the host waits for after labelling. It lies in pinned memory and starts as zeros.
struct LabelReport {
  std::uint32_t clusters;
  std::uint32_t first_fault;
  std::uint32_t scattered;  ///< Some module's digis are not together, so the labels are void.

  [[nodiscard]] Status status() const;
};

/// `find_duplicates` by the hash table that also finds clusters. It serves any input.
template <class Exec>
Status find_duplicates_by_table(const Exec& exec, const Digis<Exec>& digis,
                                const Detector<Exec>& detector, DuplicatePolicy policy,
                                Duplicates<Exec>& duplicates, Workspace<Exec>& workspace);

/// While the pipeline bets, the report is valid only after a wait.
template <class Exec>
const LabelReport& queue_clusters(Pipeline<Exec>& pipeline, const Digis<Exec>& digis,
                                  const Detector<Exec>& detector, const ClusterOptions& options,
                                  Clusters<Exec>& clusters);

template <class Exec>
void queue_hits(Pipeline<Exec>& pipeline, const Digis<Exec>& digis, const Clusters<Exec>& clusters,
                const Detector<Exec>& detector, const HitOptions& options, Hits<Exec>& hits);

template <class Exec>
void queue_doublets(Pipeline<Exec>& pipeline, const Hits<Exec>& hits,
                    std::span<const LayerPair> pairs, const DoubletOptions& options,
                    Doublets<Exec>& doublets);

template <class Exec>
void queue_connections(Pipeline<Exec>& pipeline, const Hits<Exec>& hits,
                       const Doublets<Exec>& doublets, const ConnectionOptions& options,
                       Connections<Exec>& connections);

template <class Exec>
void queue_fishbone(Pipeline<Exec>& pipeline, const Hits<Exec>& hits,
                    const Doublets<Exec>& doublets, const FishboneOptions& options,
                    Connections<Exec>& connections);

template <class Exec>
void queue_ntuplets(Pipeline<Exec>& pipeline, const Hits<Exec>& hits,
                    const Doublets<Exec>& doublets, const Connections<Exec>& connections,
                    const NtupletOptions& options, Tracks<Exec>& tracks);

template <class Exec>
void queue_fits(Pipeline<Exec>& pipeline, const Hits<Exec>& hits, const Detector<Exec>& detector,
                const FitOptions& options, Tracks<Exec>& tracks);

template <class Exec>
void queue_selection(Pipeline<Exec>& pipeline, const Hits<Exec>& hits,
                     const Doublets<Exec>& doublets, const QualityOptions& options,
                     Tracks<Exec>& tracks);

template <class Exec, class... Arrays>
void resize_each(const Exec& exec, std::size_t size, Arrays&... arrays) {
  (arrays.resize(exec, size), ...);
}

template <class Exec>
void resize(const Exec& exec, Clusters<Exec>& to, std::size_t count) {
  resize_each(exec, count, to.module, to.first_digi, to.size, to.charge, to.box);
}

template <class Exec>
void resize(const Exec& exec, Hits<Exec>& to, std::size_t count) {
  resize_each(exec, count, to.cluster, to.local_x, to.local_y, to.x, to.y, to.z, to.r, to.iphi,
              to.layer, to.module, to.sigma_x, to.sigma_y, to.length, to.least_pixel);
}

/// Leaves `fit` alone.
template <class Exec>
void resize(const Exec& exec, Tracks<Exec>& to, std::size_t count) {
  resize_each(exec, count, to.length, to.fate);
  resize_each(exec, count * to.width, to.hits, to.doublets);
}

}  // namespace isokern::pixel::detail
