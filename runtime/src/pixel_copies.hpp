#pragma once

// From the library's outputs to the host. Includes Kokkos.

#include <isokern/pixel/association.hpp>
#include <isokern/pixel/doublets.hpp>
#include <isokern/runtime/pixel.hpp>

namespace isokern::runtime {

template <class Exec>
PixelDuplicates host_copy(const Exec& exec, const pixel::Duplicates<Exec>& from) {
  return {to_host(exec, from.keep), to_host(exec, from.repeats)};
}

template <class Exec>
PixelClusters host_copy(const Exec& exec, const pixel::Clusters<Exec>& from) {
  return {from.modules,
          to_host(exec, from.of_digi),
          to_host(exec, from.module_offsets),
          to_host(exec, from.module),
          to_host(exec, from.first_digi),
          to_host(exec, from.size),
          to_host(exec, from.charge),
          to_host(exec, from.box)};
}

template <class Exec>
PixelHits host_copy(const Exec& exec, const pixel::Hits<Exec>& from) {
  return {from.layers,
          to_host(exec, from.bin_offsets),
          to_host(exec, from.cluster),
          to_host(exec, from.local_x),
          to_host(exec, from.local_y),
          to_host(exec, from.x),
          to_host(exec, from.y),
          to_host(exec, from.z),
          to_host(exec, from.r),
          to_host(exec, from.iphi)};
}

template <class Exec>
PixelAssociation host_copy(const Exec& exec, const pixel::Association<Exec>& from) {
  return {to_host(exec, from.leaders), to_host(exec, from.offsets), to_host(exec, from.shares), {}};
}

template <class Exec>
PixelDoublets host_copy(const Exec& exec, const pixel::Doublets<Exec>& from) {
  return {to_host(exec, from.pair_offsets), to_host(exec, from.list)};
}

}  // namespace isokern::runtime
