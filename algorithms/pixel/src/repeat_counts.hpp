#pragma once

#include <Kokkos_Core.hpp>
#include <isokern/core/detail/intrinsics.hpp>

#include "indexing.hpp"

namespace isokern::pixel::detail {

/// The Repeats of each slot (event x modules + module), counted in one launch with none before it
/// to clear them. A slot's owner claims it, and someone else sweeps it in case it has no owner.
/// Whichever comes first subtracts what the last call left. All changes are additions, so their
/// order does not matter.
struct RepeatCounts {
  static constexpr std::uint32_t last_call = 0x7fffffff;

  std::uint64_t* counts;  ///< A Repeats each.
  std::uint32_t* stamps;  ///< 2 x call if that call swept the slot, and 1 more if it claimed it.
  std::uint32_t call;     ///< Above that of every stamp.

  /// False if the slot was claimed before in this call.
  [[nodiscard]] ISOKERN_INLINE bool claim(std::uint32_t slot) const {
    const std::uint64_t stale = atomic_load(counts + slot);
    const std::uint32_t stamp = atomic_max(stamps + slot, 2 * call + 1);
    if (stamp < 2 * call && stale != 0) atomic_add(counts + slot, -stale);
    return stamp <= 2 * call;
  }

  ISOKERN_INLINE void sweep(std::uint32_t slot) const {
    const std::uint64_t stale = atomic_load(counts + slot);
    if (stale == 0) return;
    Kokkos::memory_fence();
    if (atomic_max(stamps + slot, 2 * call) < 2 * call) atomic_add(counts + slot, -stale);
  }

  /// Only for the owner, once `claim` has returned true. A sweep that sees this addition is
  /// therefore too late to subtract it.
  ISOKERN_INLINE void add(std::uint32_t slot, Repeats repeats) const {
    atomic_add(counts + slot, bit_cast<std::uint64_t>(repeats));
  }
};

}  // namespace isokern::pixel::detail
