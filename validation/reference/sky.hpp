#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace isokern::reference {

/// Degrees. `weight` and `patch` may be empty.
struct SkyRows {
  std::vector<double> ra;
  std::vector<double> dec;
  std::vector<double> weight;
  std::vector<std::int32_t> patch;
};

struct PairSums {
  std::vector<std::int64_t> counts;
  std::vector<double> weights;
  std::vector<double> sizes;  ///< The sums of |w1 w2|.
  double total_weight = 0;    ///< Of the pairs at any separation.
  /// Bins with a pair within float64 rounding of 1e-12 degrees below an edge, where the rule turns.
  std::vector<bool> undecided;
};

/// Every pair of `first` and `second`, or within `first` if that is null, in long double.
/// Rows of the patch `left_out` are skipped.
PairSums sum_pairs(const SkyRows& first, const SkyRows* second, std::span<const double> edges,
                   int left_out = -1);

}  // namespace isokern::reference
