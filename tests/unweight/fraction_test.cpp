// OverweightFraction, whose threshold can fall as events arrive.

#include <algorithm>
#include <numeric>

#include "unweight/expect.hpp"
#include "unweight/stream_fixture.hpp"
#include "validation/generators/unweight.hpp"

namespace isokern::unweight {
namespace {

constexpr double fraction = 0.01;
constexpr Options options{OverweightFraction{fraction}, 11};

std::vector<double> sorted_weights(std::size_t count, bool rising) {
  auto weights = generators::event_weights(count, {.sigma = 1.5, .negative = 0.2}, 1);
  std::ranges::sort(weights, {},
                    [&](double weight) { return (rising ? 1 : -1) * std::abs(weight); });
  return weights;
}

/// As from an integration grid that improves: the weights narrow after the first 1024.
std::vector<double> narrowing_weights(std::size_t count) {
  auto weights = generators::event_weights(count, {.sigma = 0.2}, 2);
  for (std::size_t i = 0; i < 1024; i += 32) weights[i] *= 10;
  return weights;
}

TEST_P(Stream, AFractionsThresholdMayFallAfterOutliers) {
  auto weights = generators::event_weights(40'000, {.sigma = 0.5}, 3);
  std::fill_n(weights.begin(), 16, 20.0);
  const auto stream = open(options);
  stream->push_weights(std::span(weights).first(1500));
  const Sample early = stream->finish();
  test::expect_two_pass(early, std::span(weights).first(1500), options);
  stream->push_weights(std::span(weights).subspan(1500));
  const Sample sample = stream->finish();
  test::expect_two_pass(sample, weights, options);
  EXPECT_LT(sample.threshold, early.threshold / 3);
}

TEST_P(Stream, AFractionHoldsInAnyOrderAndForAnyBatchSize) {
  int decided_by_floor = 0;
  for (const auto& weights :
       {sorted_weights(20'000, true), sorted_weights(20'000, false), narrowing_weights(40'000)}) {
    const double two_pass = reference::fraction_threshold(weights, fraction);
    const double floor = reference::fraction_floor(weights, fraction);
    decided_by_floor += floor > two_pass ? 1 : 0;
    const double threshold = run(weights, options, weights.size()).threshold;
    EXPECT_NEAR(threshold / std::max(two_pass, floor), 1, 1e-13);
    const auto expected = reference::unweight_at(weights, options.seed, threshold);
    for (const std::size_t batch : {100, 1024, 4097}) {
      const Sample sample = run(weights, options, batch);
      EXPECT_EQ(sample.threshold, threshold);
      EXPECT_EQ(sample.index, expected.index);
      EXPECT_EQ(sample.weight, expected.weight);
      EXPECT_LE(sample.excess * threshold / sample.statistics.sum_abs.value(), fraction + 1e-15);
    }
  }
  EXPECT_GT(decided_by_floor, 0);
}

TEST_P(Stream, AFractionsFloorLeavesTheSampleUnbiased) {
  const auto weights = narrowing_weights(30'000);
  ASSERT_GT(reference::fraction_floor(weights, fraction),
            1.5 * reference::fraction_threshold(weights, fraction));
  Statistics sums;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const Sample sample = run(weights, {options.rule, seed});
    sums += std::accumulate(sample.weight.begin(), sample.weight.end(), 0.0);
  }
  EXPECT_NEAR(sums.cross_section(), reference::rounded_sum(weights), 4 * sums.error());
  EXPECT_LT(sums.error(), 0.005 * sums.cross_section());
}

TEST_P(Stream, AFractionsCandidatesFollowTheSample) {
  auto weights = generators::event_weights(300'000, {.sigma = 1.5}, 4);
  const std::size_t kept = run(weights, options).index.size();
  // One weight that outweighs all others must not hold the floor down.
  weights[5] = 1e12;
  const auto stream = open(options);
  for (std::size_t first = 0; first < weights.size(); first += 10'000) {
    const Survivors survivors = stream->push_weights(std::span(weights).subspan(first, 10'000));
    EXPECT_LT(stream->candidates(), 3 * kept);
    if (first != 60'000) continue;
    const double floor = reference::fraction_floor(std::span(weights).first(70'000), fraction);
    EXPECT_NEAR(survivors.threshold / floor, 1, 1e-13);
  }
  test::expect_two_pass(stream->finish(), weights, options);
}

TEST_P(Stream, AFractionsFloorDoesNotDependOnTheOrderOfMerges) {
  const auto weights = narrowing_weights(45'000);
  std::vector<Partial> parts;
  for (std::int64_t first = 0; first < 45'000; first += 15'000) {
    const auto stream = open(options);
    stream->skip_to(first);
    stream->push_weights(std::span(weights).subspan(first, 15'000));
    parts.push_back(stream->partial());
  }
  const Sample expected = run(weights, options);
  for (int turn = 0; turn < 3; ++turn) {
    const auto total = open(options);
    for (int k = 0; k < 3; ++k) total->merge(parts[(turn + k) % 3]);
    EXPECT_EQ(total->finish().index, expected.index);
    EXPECT_EQ(total->finish().weight, expected.weight);
  }
}

}  // namespace
}  // namespace isokern::unweight
