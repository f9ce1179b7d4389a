#pragma once

#include <isokern/pixel/clusters.hpp>

namespace isokern::pixel {

/// Simulation's record of which particles hit which pixels. A pixel may have any number of links,
/// and a link needs no digi. Links that are not in order of module, row, column and particle within
/// each event are sorted in the workspace.
template <class Exec>
struct Links {
  /// On the host. Event e owns links [event_offsets[e], event_offsets[e + 1]).
  std::vector<std::int64_t> event_offsets;
  StridedArray<const std::uint32_t, Exec> module;
  StridedArray<const std::uint16_t, Exec> row;
  StridedArray<const std::uint16_t, Exec> col;
  StridedArray<const std::uint64_t, Exec> particle;  ///< Links to `noise` count for nothing.
};

/// A copy of `table` in new arrays.
template <class Exec>
Links<Exec> upload(const Exec& exec, const LinkTable& table) {
  return {table.event_offsets, to_device(exec, table.module), to_device(exec, table.row),
          to_device(exec, table.col), to_device(exec, table.particle)};
}

/// Which simulated particles fired the pixels of each cluster.
template <class Exec>
struct Association {
  GrowingArray<Leaders, Exec> leaders;  ///< For each cluster.
  /// Cluster c owns shares [offsets(c), offsets(c + 1)): most pixels first, the lower id on a tie.
  GrowingArray<std::uint32_t, Exec> offsets;
  GrowingArray<Share, Exec> shares;
};

/// Counts the distinct pixels that each particle has in each of the `clusters` found from `digis`.
/// Waits for `exec` to size `association`; the same wait tells whether the links must be sorted.
/// Throws InvalidArgument if lengths, offsets or the numbers of events disagree.
template <class Exec>
void associate(const Exec& exec, const Digis<Exec>& digis, const Clusters<Exec>& clusters,
               const Links<Exec>& links, Association<Exec>& association,
               Workspace<Exec>& workspace);

/// The same shares in order of event, particle and cluster. Does not wait for `exec`.
template <class Exec>
void list_by_particle(const Exec& exec, const Clusters<Exec>& clusters,
                      const Association<Exec>& association, GrowingArray<Share, Exec>& shares,
                      Workspace<Exec>& workspace);

}  // namespace isokern::pixel
