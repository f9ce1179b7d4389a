#pragma once

// The quick ways to find duplicates: by teams (status_map.hpp), and on a CPU by one thread a
// stretch (cpu/duplicate_grid.hpp). Both go by runs: a run is one module's digis, with any invalid
// ones among and after them. Both bet that no digi is faulty and no module has two runs in an
// event. If that bet is lost the outputs are void.

#include "indexing.hpp"
#include "repeat_counts.hpp"

namespace isokern::pixel::detail {

/// The digi that stands for a pixel so far. It is 0 for none, and greater for a later digi.
struct Holder {
  std::uint32_t bits;

  static ISOKERN_INLINE Holder first(std::uint32_t digi) { return {2 * digi + 2}; }
  static ISOKERN_INLINE Holder among_several(std::uint32_t digi) { return {2 * digi + 3}; }

  [[nodiscard]] ISOKERN_INLINE int digi() const { return static_cast<int>(bits / 2) - 1; }
  [[nodiscard]] ISOKERN_INLINE bool is_alone() const { return bits % 2 == 0; }
};

struct DuplicateJob {
  Events events;
  const std::uint32_t* module;
  const std::uint16_t* row;
  const std::uint16_t* col;
  const std::uint32_t* charge;
  const Outline* outlines;  ///< Null without a geometry.
  Outline least_outline;
  std::uint32_t modules;
  DuplicatePolicy policy;

  std::uint8_t* keep;
  RepeatCounts repeats;
  std::uint32_t* lost;  ///< In pinned memory, and 0 at first.

  /// The holder of a pixel once `digi` has come to it.
  [[nodiscard]] ISOKERN_INLINE Holder challenge(Holder holder, int digi) const {
    const int held = holder.digi();
    bool displaces = digi < held;
    if (policy == DuplicatePolicy::drop_all) displaces = false;
    if (policy == DuplicatePolicy::keep_last) displaces = digi > held;
    if (policy == DuplicatePolicy::max && charge[digi] != charge[held]) {
      displaces = charge[digi] > charge[held];
    }
    return Holder::among_several(displaces ? digi : held);
  }

  /// Drops the loser of a challenge, and returns what that adds to the module's repeats.
  [[nodiscard]] ISOKERN_INLINE Repeats put_out(Holder holder, int digi, Holder winner) const {
    keep[winner.digi() == digi ? holder.digi() : digi] = 0;
    if (!holder.is_alone()) return {0, 1};
    if (policy == DuplicatePolicy::drop_all) keep[winner.digi()] = 0;
    return {1, 2};
  }

  /// Not every bus carries a GPU's atomics to the host.
  ISOKERN_INLINE void lose() const {
    if constexpr (in_gpu_code) {
      *lost = 1;
    } else {
      atomic_exchange(lost, 1);
    }
  }
};

}  // namespace isokern::pixel::detail
