#pragma once

// A Selection by a CPU's threads, a block of events at a time.

#include <cstdint>

#include "../jobs.hpp"
#include "blocks.hpp"

namespace isokern::detail {

/// Writes a block's weights, with 0 for the invalid ones, which it notes in `extremes`. Returns the
/// largest magnitude.
inline double weigh_and_check(const Product& product, std::int64_t offset, std::int64_t first_index,
                              int count, double* weights, Extremes& extremes) {
  double largest = ISOKERN_CALL_FOR_LEVEL(weigh_block(product, offset, count, weights));
  if (is_finite(largest)) return largest;
  largest = 0;
  for (int k = 0; k < count; ++k) {
    weights[k] = extremes.checked(weights[k], first_index + k);
    largest = max(largest, abs(weights[k]));
  }
  return largest;
}

/// Lists every event whose key may exceed the threshold, by the largest weight that any thread has
/// seen so far.
inline void select_in_blocks(const Selection& job, int segment) {
  const std::int64_t begin = job.segments.begin(segment);
  const std::int64_t end = begin + job.segments.extent(segment);
  std::int64_t listed = 0;
  for (std::int64_t first = begin; first < end; first += block_events) {
    const auto count = static_cast<int>(min<std::int64_t>(end - first, block_events));
    const std::int64_t index = job.first_index + first;
    alignas(64) double weights[block_events];
    const auto own = bit_cast<std::uint64_t>(
        weigh_and_check(job.product, job.offset + first, index, count, weights, *job.extremes));
    const auto largest = bit_cast<double>(max(own, atomic_max(&job.extremes->largest_bits, own)));
    ISOKERN_CALL_FOR_LEVEL(
        sum_block(weights, count, job.sums[segment % DeviceSums::copies], job.multiple));
    const double cut = job.threshold.at(largest);
    if (!is_finite(cut)) continue;
    listed += ISOKERN_CALL_FOR_LEVEL(
        list_block(job.keys, index, weights, count, cut, job.candidates.from(begin + listed)));
  }
  job.counts[segment] = listed;
  if (segment == 0) *job.next_extremes = {};
}

}  // namespace isokern::detail
