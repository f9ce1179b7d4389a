#pragma once

#include "../sphere_block.hpp"

namespace isokern::sky::detail {

/// Where a reading was doubtful: among the pairs of one lane's points of the tile with one point of
/// a node's leaves. Few lanes of a block have one, so they wait until there is one for each lane.
template <class Team>
class DoubtQueue {
 public:
  struct Scratch {
    std::uint16_t entries[64];
  };

  ISOKERN_INLINE DoubtQueue(const Team& team, Scratch& scratch) : team_(team), scratch_(scratch) {}

  /// Bit j of `points` stands for point `last - j` of the node. Here or later, some lane calls
  /// `settle(lane, point)` for each.
  template <class Settle>
  ISOKERN_INLINE void push(std::uint32_t points, int last, const Settle& settle) {
    for (std::uint32_t having; (having = team_.ballot(points != 0)) != 0; points &= points - 1) {
      if (points != 0) {
        scratch_.entries[waiting_ + core::popcount(having & team_.lanes_below())] =
            static_cast<std::uint16_t>((last - core::lowest_bit(points)) * lanes + team_.lane());
      }
      waiting_ += core::popcount(having);
      if (waiting_ >= lanes) pop(settle);
    }
  }

  /// Settles an entry in each lane, which outside `push` is all that wait.
  template <class Settle>
  ISOKERN_INLINE void pop(const Settle& settle) {
    if (waiting_ == 0) return;
    team_.warp_barrier();
    if (team_.lane() < waiting_) {
      const unsigned entry = scratch_.entries[waiting_ - 1 - team_.lane()];
      settle(static_cast<int>(entry % lanes), static_cast<int>(entry / lanes));
    }
    waiting_ = core::max(waiting_ - lanes, 0);
    team_.warp_barrier();
  }

 private:
  static constexpr int lanes = Team::lanes;
  static_assert(fan_out * leaf_size * lanes <= 1 << 16);

  const Team& team_;
  Scratch& scratch_;
  int waiting_ = 0;
};

}  // namespace isokern::sky::detail
