#pragma once

#include <cstddef>
#include <cstdint>
#include <isokern/unweight/options.hpp>
#include <isokern/unweight/statistics.hpp>
#include <span>
#include <vector>

namespace isokern::unweight {

/// The events of a batch that can still be in the final sample, in order, with their own weights
/// (under EarlyCut, their new ones). The spans are valid until the stream is next used.
struct Survivors {
  std::span<const std::int64_t> index;  ///< In the stream, not in the batch.
  std::span<const double> weight;
  double largest = 0;    ///< The batch's largest |w|.
  double threshold = 0;  ///< What the keys had to exceed; the final threshold is no lower.

  /// The weight that survivor `k` has once the others are gone: sign(w) max(|w|, threshold).
  /// Whatever sums the survivors, or thins them with random numbers of its own, must use this one.
  [[nodiscard]] double weight_to_write(std::size_t k) const;
};

/// The kept events in order, with their new weights. The sum of those weights over
/// `statistics.trials` is an unbiased estimate of the cross section.
struct Sample {
  std::vector<std::int64_t> index;
  std::vector<double> weight;
  double threshold = 0;
  std::int64_t overweights = 0;  ///< Events with |w| > threshold; they keep their own weight.
  double excess = 0;             ///< The sum of their |w| / threshold - 1; infinite at threshold 0.
  Statistics statistics;
};

/// The indices [begin, end).
struct IndexRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

/// All that a stream knows, as plain host data to be sent or stored, and merged into another.
struct Partial {
  Options options;
  std::vector<IndexRange> ranges;   ///< The events seen, in order.
  std::vector<std::int64_t> index;  ///< The candidates, in order, with their own weights.
  std::vector<double> weight;
  double threshold = 0;  ///< What their keys exceed: under OverweightFraction, the floor.
  Statistics statistics;
};

}  // namespace isokern::unweight
