#pragma once

#include <isokern/core/detail/intrinsics.hpp>

#include "walk.hpp"

namespace isokern::sky::detail {

/// A warp's 32-bit counters in scratch, for a window of bins that follows the work. Whatever falls
/// outside it goes straight to the job's 64-bit counts. Numbers that are not bins are dropped.
template <class Team>
class WarpHistogram {
 public:
  static constexpr int size = 1024;
  static_assert(size >= Ruler::max_cells);

  ISOKERN_INLINE WarpHistogram(const Team& team, const Job& job, std::uint32_t* counters)
      : team_(team), job_(job), counters_(counters) {
    for (int k = team.lane(); k < size; k += Team::lanes) counters[k] = 0;
    team.warp_barrier();
  }

  /// Any lane may call this alone. `pairs` may be negative, to take back what was added.
  ISOKERN_INLINE void add(int bin, std::int64_t pairs) const {
    if (static_cast<unsigned>(bin - first_bin_) < size && pairs <= most_pairs_a_child) {
      core::atomic_add(counter(bin), static_cast<std::uint32_t>(pairs));
    } else if (job_.is_bin(bin)) {
      core::atomic_add(job_.counts + bin, pairs);
    }
  }

  /// The counter of a bin in the window.
  [[nodiscard]] ISOKERN_INLINE std::uint32_t* counter(int bin) const {
    return counters_ + (bin - first_bin_);
  }

  /// Moves the window, if need be, to hold `count` bins from `first`, if so many fit.
  ISOKERN_INLINE void cover(int first, int count) {
    if (count > size || (first >= first_bin_ && first + count <= first_bin_ + size)) return;
    flush();
    first_bin_ = first - (size - count) / 2;
  }

  /// To be called before the children of a node are counted: it keeps the counters from wrapping.
  ISOKERN_INLINE void make_room() {
    if (nodes_since_flush_ == (std::int64_t{1} << 31) / (fan_out * most_pairs_a_child)) flush();
    ++nodes_since_flush_;
  }

  ISOKERN_INLINE void flush() {
    team_.warp_barrier();
    for (int k = team_.lane(); k < size; k += Team::lanes) {
      if (counters_[k] == 0) continue;
      if (job_.is_bin(first_bin_ + k)) core::atomic_add(job_.counts + first_bin_ + k, counters_[k]);
      counters_[k] = 0;
    }
    team_.warp_barrier();
    nodes_since_flush_ = 0;
  }

 private:
  static constexpr std::int64_t most_pairs_a_child = tile_size * leaf_size * fan_out;

  const Team& team_;
  const Job& job_;
  std::uint32_t* counters_;
  int first_bin_ = -size / 8;
  int nodes_since_flush_ = 0;
};

}  // namespace isokern::sky::detail
