#pragma once

#include <isokern/core/growing_array.hpp>
#include <isokern/core/workspace.hpp>
#include <isokern/pixel/detector.hpp>
#include <isokern/pixel/digis.hpp>
#include <isokern/pixel/kept_table.hpp>
#include <isokern/pixel/types.hpp>

namespace isokern::pixel {
namespace detail {

/// What `find_duplicates` keeps from call to call, to spare a launch that would clear its counts.
template <class Exec>
struct SlotStamps {
  GrowingArray<std::uint32_t, Exec> stamps;
  std::uint32_t calls = 0;
};

}  // namespace detail

/// The pixels that were read out more than once in an event.
template <class Exec>
struct Duplicates {
  /// For each digi: 1 if it is valid and stands for its pixel, else 0.
  GrowingArray<std::uint8_t, Exec> keep;
  /// At event x modules + module.
  GrowingArray<Repeats, Exec> repeats;
  detail::SlotStamps<Exec> claims;  ///< The library's own.
};

/// Clusters are numbered through the batch: by event, then module, then first kept digi.
template <class Exec>
struct Clusters {
  std::int64_t events = 0;
  std::int64_t modules = 0;
  Duplicates<Exec> duplicates;
  /// For each digi, its cluster or `no_cluster`. Under `sum` every copy of a pixel has one.
  GrowingArray<std::int32_t, Exec> of_digi;
  /// At event x modules + module, that module's first cluster; one more entry holds the total.
  GrowingArray<std::uint32_t, Exec> module_offsets;

  // For each cluster:
  GrowingArray<std::uint32_t, Exec> module;
  GrowingArray<std::uint32_t, Exec> first_digi;
  GrowingArray<std::uint32_t, Exec> size;  ///< Distinct pixels.
  GrowingArray<std::int64_t, Exec> charge;
  GrowingArray<Box, Exec> box;

  detail::KeptTable<Exec> plans;

  [[nodiscard]] std::int64_t count() const { return static_cast<std::int64_t>(module.size()); }
};

/// Finds the pixels that occur more than once in an event, in time linear in the digis.
/// Waits for `exec`, to learn the status and whether the digis must be sorted by module.
/// Throws InvalidArgument if lengths or offsets disagree, or the batch exceeds `max_batch_size`.
template <class Exec>
Status find_duplicates(const Exec& exec, const Digis<Exec>& digis, const Detector<Exec>& detector,
                       DuplicatePolicy policy, Duplicates<Exec>& duplicates,
                       Workspace<Exec>& workspace);

/// Resolves duplicates and joins touching pixels into clusters, in one pass.
/// Waits and throws as `find_duplicates` does; the same wait sizes `clusters`.
template <class Exec>
Status find_clusters(const Exec& exec, const Digis<Exec>& digis, const Detector<Exec>& detector,
                     const ClusterOptions& options, Clusters<Exec>& clusters,
                     Workspace<Exec>& workspace);

}  // namespace isokern::pixel
