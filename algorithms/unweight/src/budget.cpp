#include "budget.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <isokern/core/exact_sum.hpp>

namespace isokern::detail {

double overweight_excess(std::span<const double> weights, double threshold) {
  ExactSum excess;
  for (const double weight : weights) {
    if (std::abs(weight) <= threshold) continue;
    const double term = (std::abs(weight) - threshold) / threshold;
    if (std::isinf(term)) return term;
    excess += term;
  }
  return excess.value();
}

double least_threshold_within(std::vector<double> weights, double budget, double floor) {
  if (overweight_excess(weights, floor) <= budget) return floor;
  double too_low = floor;
  double enough = floor;
  for (const double weight : weights) enough = std::max(enough, std::abs(weight));
  while (true) {
    // Halving the bit patterns ends at two neighbouring doubles within 63 steps.
    const auto middle = std::bit_cast<double>(
        (std::bit_cast<std::uint64_t>(too_low) + std::bit_cast<std::uint64_t>(enough)) / 2);
    if (middle == too_low) return enough;
    if (overweight_excess(weights, middle) <= budget) {
      enough = middle;
    } else {
      too_low = middle;
      std::erase_if(weights, [&](double weight) { return std::abs(weight) <= too_low; });
    }
  }
}

}  // namespace isokern::detail
