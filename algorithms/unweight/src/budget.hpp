#pragma once

#include <cstdint>
#include <isokern/core/exact_sum.hpp>
#include <span>
#include <vector>

namespace isokern::detail {

/// The sum of |w| / threshold - 1 over all |w| > threshold. Each term is rounded and their sum is
/// exact, so it never falls when a weight is added or the threshold lowered, in any order.
double overweight_excess(std::span<const double> weights, double threshold);

/// The least double, `floor` or above, at which the excess of `weights` is within `budget`.
double least_threshold_within(std::vector<double> weights, double budget, double floor);

// For OverweightFraction. `weights` has at least those above `floor` of the weights whose
// magnitudes sum to `total`.

/// The least double, `floor` or above, that leaves no more than `fraction` of `total` above it.
double least_threshold_for_fraction(std::vector<double> weights, const ExactSum& total,
                                    double fraction, double floor);

/// The next count of events, after `seen`, at which the floor is renewed.
std::int64_t next_floor_count(std::int64_t seen);

/// The floor that follows `floor`.
double renewed_floor(std::vector<double> weights, ExactSum total, double fraction, double floor);

}  // namespace isokern::detail
