#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <isokern/unweight/sample.hpp>
#include <span>
#include <vector>

#include "validation/reference/unweight.hpp"

namespace isokern::test {

/// A rule of each kind that keeps a sample, for thousands of weights near 1.
inline std::vector<unweight::Rule> sample_rules() {
  return {unweight::LargestWeight{}, unweight::ExactCount{700}, unweight::OverweightBudget{20},
          unweight::FixedThreshold{25}, unweight::OverweightFraction{0.05}};
}

/// Expects the sample and the sums that two passes over `weights` give.
inline void expect_two_pass(const unweight::Sample& sample, std::span<const double> weights,
                            const unweight::Options& options) {
  SCOPED_TRACE("rule " + std::to_string(options.rule.index()));
  reference::Unweighted expected;
  if (const auto* count = std::get_if<unweight::ExactCount>(&options.rule)) {
    expected = reference::unweight_to_count(weights, options.seed, count->events);
  } else if (const auto* budget = std::get_if<unweight::OverweightBudget>(&options.rule)) {
    EXPECT_NEAR(sample.threshold / reference::budget_threshold(weights, budget->excess), 1, 1e-14);
    EXPECT_LE(sample.excess, budget->excess);
    expected = reference::unweight_at(weights, options.seed, sample.threshold);
  } else if (const auto* share = std::get_if<unweight::OverweightFraction>(&options.rule)) {
    EXPECT_NEAR(sample.threshold / reference::fraction_threshold(weights, share->fraction), 1,
                1e-13);
    expected = reference::unweight_at(weights, options.seed, sample.threshold);
  } else {
    const auto* fixed = std::get_if<unweight::FixedThreshold>(&options.rule);
    expected = reference::unweight_at(
        weights, options.seed,
        fixed != nullptr ? fixed->threshold : reference::largest_magnitude(weights));
  }
  EXPECT_EQ(sample.threshold, expected.threshold);
  EXPECT_EQ(sample.index, expected.index);
  EXPECT_EQ(sample.weight, expected.weight);

  std::vector<double> magnitudes;
  std::vector<double> squares;
  std::int64_t nonzero = 0;
  std::int64_t negative = 0;
  for (const double weight : weights) {
    magnitudes.push_back(std::abs(weight));
    squares.push_back(weight * weight);
    nonzero += weight != 0 ? 1 : 0;
    negative += weight < 0 ? 1 : 0;
  }
  const unweight::Statistics& statistics = sample.statistics;
  EXPECT_EQ(statistics.trials, std::ssize(weights));
  EXPECT_EQ(statistics.nonzero, nonzero);
  EXPECT_EQ(statistics.negative, negative);
  EXPECT_EQ(statistics.largest, reference::largest_magnitude(weights));
  EXPECT_EQ(statistics.sum.value(), reference::rounded_sum(weights));
  EXPECT_EQ(statistics.sum_abs.value(), reference::rounded_sum(magnitudes));
  EXPECT_EQ(statistics.sum_squares.value(), reference::rounded_sum(squares));
}

}  // namespace isokern::test
