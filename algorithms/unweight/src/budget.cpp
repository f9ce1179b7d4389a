#include "budget.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace isokern::detail {
namespace {

/// The sum of (|w| - threshold) / unit over all |w| > threshold.
double sum_above(std::span<const double> weights, double threshold, double unit) {
  ExactSum sum;
  for (const double weight : weights) {
    if (std::abs(weight) <= threshold) continue;
    const double term = (std::abs(weight) - threshold) / unit;
    if (std::isinf(term)) return term;
    sum += term;
  }
  return sum.value();
}

void drop_up_to(double bound, std::vector<double>& weights) {
  std::erase_if(weights, [&](double weight) { return std::abs(weight) <= bound; });
}

/// The least double, `floor` or above, at which `suffices(weights, threshold)`. That may depend
/// only on the overweights, and must hold where there are none.
template <class Test>
double least_threshold(std::vector<double> weights, double floor, const Test& suffices) {
  drop_up_to(floor, weights);
  if (suffices(weights, floor)) return floor;
  double too_low = floor;
  double enough = floor;
  for (const double weight : weights) enough = std::max(enough, std::abs(weight));
  while (true) {
    // Halving the bit patterns ends at two neighbouring doubles within 63 steps.
    const auto middle = std::bit_cast<double>(
        (std::bit_cast<std::uint64_t>(too_low) + std::bit_cast<std::uint64_t>(enough)) / 2);
    if (middle == too_low) return enough;
    if (suffices(weights, middle)) {
      enough = middle;
    } else {
      too_low = middle;
      drop_up_to(too_low, weights);
    }
  }
}

}  // namespace

double overweight_excess(std::span<const double> weights, double threshold) {
  return sum_above(weights, threshold, threshold);
}

double least_threshold_within(std::vector<double> weights, double budget, double floor) {
  return least_threshold(std::move(weights), floor, [&](const auto& rest, double threshold) {
    return overweight_excess(rest, threshold) <= budget;
  });
}

double least_threshold_for_fraction(std::vector<double> weights, const ExactSum& total,
                                    double fraction, double floor) {
  const double allowed = fraction * total.value();
  return least_threshold(std::move(weights), floor, [&](const auto& rest, double threshold) {
    return sum_above(rest, threshold, 1) <= allowed;
  });
}

std::int64_t next_floor_count(std::int64_t seen) {
  return 2 * static_cast<std::int64_t>(
                 std::bit_floor(static_cast<std::uint64_t>(std::max<std::int64_t>(seen, 512))));
}

// Two margins keep the floor below the final threshold. The largest weights are left out, since an
// early outlier raises a short stream's threshold without limit. Nearly twice the fraction covers
// the scatter of the rest, and costs few survivors unless the tail is long.
double renewed_floor(std::vector<double> weights, ExactSum total, double fraction, double floor) {
  constexpr std::ptrdiff_t outliers = 16;
  drop_up_to(floor, weights);
  if (std::ssize(weights) <= outliers) return floor;
  const auto largest = weights.end() - outliers;
  std::ranges::nth_element(weights, largest, {}, [](double weight) { return std::abs(weight); });
  for (const double weight : std::span(largest, weights.end())) total += -std::abs(weight);
  weights.erase(largest, weights.end());
  return least_threshold_for_fraction(std::move(weights), total, fraction * (2 - fraction), floor);
}

}  // namespace isokern::detail
