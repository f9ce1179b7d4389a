#pragma once

#include <span>
#include <vector>

namespace isokern::detail {

/// The sum of |w| / threshold - 1 over all |w| > threshold. Each term is rounded and their sum is
/// exact, so it never falls when a weight is added or the threshold lowered, in any order.
double overweight_excess(std::span<const double> weights, double threshold);

/// The least double, `floor` or above, at which the excess of `weights` is within `budget`.
double least_threshold_within(std::vector<double> weights, double budget, double floor);

}  // namespace isokern::detail
