#pragma once

#include "../device_histogram.hpp"
#include "lanes.hpp"

namespace isokern::sky::detail {

/// `amount` with the pairs that were counted by lane, whose weights it has already.
inline std::int64_t with_pairs(std::int64_t amount, Words pairs) { return amount + sum(pairs); }
inline Weighed with_pairs(const Weighed& amount, Words pairs) {
  return amount + Weighed{0, sum(pairs)};
}

/// Sums, for each lane, the leaf's weights whose keys are negative. A weight is split in two, so
/// that a leaf of them fits 32-bit lanes.
struct LaneWeights {
  static constexpr int low_bits = 24;
  Words low{};
  Words high{};

  static std::uint32_t low_part(std::int64_t weight) { return weight & ((1 << low_bits) - 1); }
  static std::uint32_t high_part(std::int64_t weight) {
    return static_cast<std::uint32_t>(weight >> low_bits);
  }

  void add(Floats excess, std::uint32_t lower, std::uint32_t upper) {
    const auto negative = Integers(excess.bits()) < 0;
    low = negative ? low + lower : low;
    high = negative ? high + upper : high;
  }

  [[nodiscard]] Int128 times(const std::int64_t* tile_weights) const {
    Int128 total = 0;
    for (int lane = 0; lane < float_lanes; ++lane) {
      const std::int64_t sum = (std::int64_t{Integers(high)[lane]} << low_bits) + low[lane];
      total += Int128{sum} * tile_weights[lane];
    }
    return total;
  }
};

}  // namespace isokern::sky::detail
