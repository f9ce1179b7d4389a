#pragma once

// The steps of a Selection in SIMD lanes, on a block of weights that stays in the cache.

#include <cstdint>
#include <isokern/core/detail/simd_level.hpp>

#include "../device_sums.hpp"
#include "../key.hpp"
#include "../product.hpp"

namespace isokern::detail {

/// The most events in a block.
inline constexpr int block_events = 1024;

// clang-format off
ISOKERN_DECLARE_FOR_EACH_LEVEL(
  /// Writes the weights of `count` events from `first` on. Returns the largest magnitude, or
  /// infinity if any is invalid.
  double weigh_block(const Product& product, std::int64_t first, int count, double* weights);

  /// Lists the events whose keys may exceed `threshold`, and returns how many.
  int list_block(const PhiloxKeys& keys, std::int64_t first_index, const double* weights, int count,
                 double threshold, EventList to);

  /// Adds valid weights to `sums`, `multiple` times, in at most two terms each.
  void sum_block(const double* weights, int count, DeviceSums& sums, int multiple);
)
// clang-format on

}  // namespace isokern::detail
