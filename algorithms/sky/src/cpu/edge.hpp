#pragma once

// The CPU's `by_edge`: the pairs of a block that do not reach one edge.

#include "block.hpp"
#include "lane_weights.hpp"

namespace isokern::sky::detail {

/// What the doubtful pairs of register `r` change in the amount that their signs gave.
template <class Amount>
Amount correct_below(const SimdBlock& block, int edge, int r, TilePoint<Floats> tile_point) {
  const auto sure_from = core::bit_cast<std::uint32_t>(block.filter.error) + 1;
  Amount correction{};
  for (int j = 0; j < block.leaf_points; ++j) {
    const Floats excess = key(tile_point, broadcast(block.leaf_terms[j]));
    for (auto lanes = lanes_below(abs(excess).bits(), sure_from); lanes != 0; lanes &= lanes - 1) {
      const int lane = core::lowest_bit(lanes);
      const int i = r * float_lanes + lane;
      const bool below = block.is_below(i, j, edge);
      if (below == std::signbit(excess.lanes[lane])) continue;
      const auto pair = block.pair<Amount>(i, j);
      correction = below ? correction + pair : correction - pair;
    }
  }
  return correction;
}

template <class Amount>
Amount count_below(const SimdBlock& block, int edge) {
  constexpr int together =
      vector_bytes == 64 ? 4 : 2;  // Registers that share a leaf_point's loads.
  const Floats threshold(block.filter.threshold(block.job->geometry.squared_edge(edge)));
  const Floats never(core::infinity<float>());
  const auto sure_from = core::bit_cast<std::uint32_t>(block.filter.error) + 1;
  std::uint32_t low_parts[leaf_size];
  std::uint32_t high_parts[leaf_size];
  for (int j = 0; is_weighed<Amount> && j < block.leaf_points; ++j) {
    low_parts[j] = LaneWeights::low_part(block.leaf_weights[j]);
    high_parts[j] = LaneWeights::high_part(block.leaf_weights[j]);
  }

  Words below{};
  Amount amount{};
  for (int r = 0; r * float_lanes < block.tile_points; r += together) {
    TilePoint<Floats> tile_terms[together];
    LaneWeights weights[together];
    Words nearest[together];
    for (int k = 0; k < together; ++k) {
      const TilePoint<Floats>& tile_point = block.tile_terms[r + k];
      const Floats base = tile_point.base - threshold;
      tile_terms[k] = {tile_point.arm,
                       Floats(block.present[r + k] != 0 ? base.lanes : never.lanes)};
      nearest[k] = never.bits();
    }
    for (int j = 0; j < block.leaf_points; ++j) {
      const LeafPoint<Floats> leaf_point = broadcast(block.leaf_terms[j]);
      Words negatives{};
      ISOKERN_UNROLL
      for (int k = 0; k < together; ++k) {
        const Floats excess = key(tile_terms[k], leaf_point);
        negatives += excess.bits() >> 31;
        nearest[k] = simd::least_size(nearest[k], excess.lanes);
        if constexpr (is_weighed<Amount>) weights[k].add(excess, low_parts[j], high_parts[j]);
      }
      below += negatives;
    }
    ISOKERN_UNROLL
    for (int k = 0; k < together; ++k) {
      if constexpr (is_weighed<Amount>) {
        amount.weight += weights[k].times(block.tile_weights + (r + k) * float_lanes);
      }
      if (lanes_below(nearest[k], sure_from) == 0) continue;
      amount = amount + correct_below<Amount>(block, edge, r + k, tile_terms[k]);
    }
  }
  return with_pairs(amount, below);
}

}  // namespace isokern::sky::detail
