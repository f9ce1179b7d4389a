#include <gmock/gmock.h>

#include <algorithm>
#include <isokern/runtime/unweight.hpp>
#include <limits>
#include <numeric>

#include "support/schedules.hpp"
#include "unweight/expect.hpp"
#include "unweight/stream_fixture.hpp"
#include "validation/generators/unweight.hpp"

namespace isokern::unweight {
namespace {

using test::expect_two_pass;
using test::sample_rules;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr generators::WeightModel signed_weights{.sigma = 1.5, .negative = 0.2, .zero = 0.1};

INSTANTIATE_TEST_SUITE_P(, Stream, testing::ValuesIn(test::both_schedules()),
                         [](const auto& param) { return test::label(param.param); });

TEST_P(Stream, EqualsTwoPassesForEveryBatchSize) {
  const auto weights = generators::event_weights(20'001, signed_weights, 1);
  for (const Rule& rule : sample_rules()) {
    const Options options{rule, 0x123456789abcdef};
    const double threshold = run(weights, options, weights.size()).threshold;
    for (const std::size_t batch : {16, 32, 999, 8192, 20'001}) {
      const Sample sample = run(weights, options, batch);
      expect_two_pass(sample, weights, options);
      EXPECT_EQ(sample.threshold, threshold);
    }
  }
}

TEST_P(Stream, TakesLongBatchesInSlices) {
  const auto weights = generators::event_weights(400'000, signed_weights, 2);
  auto rules = sample_rules();
  rules.insert(rules.end(), {ExactCount{30'000}, ExactCount{1}, OverweightBudget{0},
                             OverweightFraction{0}, OverweightFraction{0.9}});
  for (const Rule& rule : rules)
    expect_two_pass(run(weights, {rule, 0}, 390'000), weights, {rule, 0});
}

TEST_P(Stream, SumsAreExactOverTheWholeRange) {
  auto weights = generators::event_weights(30'000, {.sigma = 60, .negative = 0.5}, 3);
  weights.insert(weights.end(), {max_weight, 0x1p-1074, -max_weight});
  for (const std::size_t batch : {37, 1 << 14}) {
    expect_two_pass(run(weights, {.seed = 0}, batch), weights, {.seed = 0});
  }
}

TEST_P(Stream, SumsAreExactForEqualAndSubnormalWeights) {
  for (const double scale : {max_weight / 2, 1.0, 1e-155, 1e-300, 1e-315}) {
    std::vector<double> weights(3001, scale * std::nextafter(2.0, 0.0));
    for (std::size_t i = 2048; i < weights.size(); ++i) weights[i] *= draw(1, i) - 0.5;
    expect_two_pass(run(weights, {.seed = 0}), weights, {.seed = 0});
  }
}

TEST_P(Stream, SurvivorsAreTheEventsAboveTheRunningThreshold) {
  const auto weights = generators::event_weights(330'000, signed_weights, 4);
  auto rules = sample_rules();
  rules.emplace_back(FixedThreshold{0.01});
  for (const Rule& rule : rules) {
    const auto stream = open({rule, 4});
    double threshold = 0;
    for (const std::size_t size : {5000, 100, 1, 300'000, 0, 16'384, 3000}) {
      const std::int64_t first = stream->next_index();
      const auto batch = std::span(weights).subspan(first, size);
      const Survivors survivors = stream->push_weights(batch);
      EXPECT_EQ(survivors.largest, reference::largest_magnitude(batch));
      EXPECT_GE(survivors.threshold, threshold);
      threshold = survivors.threshold;
      const auto expected = reference::unweight_at(batch, 4, threshold, first);
      ASSERT_EQ(std::vector(survivors.index.begin(), survivors.index.end()), expected.index);
      for (std::size_t k = 0; k < survivors.index.size(); ++k) {
        ASSERT_EQ(survivors.weight[k], weights[survivors.index[k]]);
        ASSERT_EQ(survivors.weight_to_write(k), expected.weight[k]);
      }
    }
    EXPECT_GE(stream->finish().threshold, threshold);
  }
}

TEST_P(Stream, HasNoDefaultSeed) {
  const auto refused =
      testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr("no default seed"));
  EXPECT_THAT([] { open({}); }, refused);
  EXPECT_THAT([] { open({.seed = 0})->reset({ExactCount{5}}); }, refused);
}

TEST_P(Stream, MultipliesAnyNumberOfFactorsFromLeftToRight) {
  constexpr std::size_t size = 3000;
  std::vector<std::vector<double>> doubles(10);
  std::vector<std::vector<float>> floats(10);
  std::vector<double> product(size, 1);
  std::vector<Factor> factors;
  for (std::size_t f = 0; f < 10; ++f) {
    doubles[f] = generators::event_weights(size, {.sigma = 0.4, .negative = 0.1}, f);
    floats[f].assign(doubles[f].begin(), doubles[f].end());
    const bool single = f % 3 == 0;
    factors.push_back(single ? on_host(floats[f]) : on_host(doubles[f]));
    std::vector<double> weights(size);
    for (std::size_t i = 0; i < size; ++i) {
      product[i] *= single ? floats[f][i] : doubles[f][i];
      weights[i] = product[i] * -0.3;
    }
    const auto stream = open({.seed = 0});
    stream->push({factors, -0.3});
    expect_two_pass(stream->finish(), weights, {.seed = 0});
  }
}

TEST_P(Stream, MultipliesFloat64FactorsOfLongBatches) {
  // Long enough for every warp of a GPU to take several steps.
  const std::size_t size = GetParam().space == runtime::Space::cuda ? 1'200'001 : 5001;
  std::vector<std::vector<double>> values(4);
  std::vector<double> weights(size, 1);
  std::vector<Factor> factors;
  for (std::size_t f = 0; f < values.size(); ++f) {
    values[f] = generators::event_weights(size, {.sigma = 0.7, .negative = 0.1}, f);
    factors.push_back(on_host(values[f]));
    for (std::size_t i = 0; i < size; ++i) weights[i] *= values[f][i];
    const auto stream = open({.seed = 0});
    stream->push({factors});
    expect_two_pass(stream->finish(), weights, {.seed = 0});
  }
}

TEST_P(Stream, MergesInterleavedStreamsIntoTheSameSample) {
  const auto weights = generators::event_weights(30'000, signed_weights, 5);
  for (const Rule& rule : sample_rules()) {
    const Options options{rule, 5};
    const std::array streams = {open(options), open(options), open(options)};
    for (std::size_t first = 0; first < 29'000; first += 1000) {
      runtime::UnweightStream& stream = *streams[first / 1000 % 5 % 3];
      stream.skip_to(static_cast<std::int64_t>(first));
      stream.push_weights(std::span(weights).subspan(first, 1000));
    }
    const auto total = open(options);
    streams[2]->merge(streams[0]->partial());
    total->merge(streams[1]->partial());
    total->merge(streams[2]->partial());
    total->push_weights(std::span(weights).subspan(29'000));
    expect_two_pass(total->finish(), weights, options);
    EXPECT_EQ(total->finish().threshold, run(weights, options).threshold);
    EXPECT_THAT([&] { total->merge(streams[0]->partial()); },
                ThrowsMessage<InvalidArgument>(HasSubstr("event 0 is in both")));
    EXPECT_THROW(total->merge(open({rule, 6})->partial()), InvalidArgument);
  }
}

TEST_P(Stream, RefusesADamagedPartialResult) {
  const auto stream = open({.seed = 0});
  stream->push_weights(std::vector(3, 1.0));
  std::vector damaged(4, stream->partial());
  damaged[0].ranges.clear();
  damaged[1].ranges = {{2, 3}, {0, 2}};
  damaged[2].weight[1] = std::nan("");
  damaged[3].threshold = -1;
  for (const Partial& partial : damaged) {
    EXPECT_THAT([&] { open({.seed = 0})->merge(partial); },
                ThrowsMessage<InvalidArgument>(HasSubstr("the partial result")));
  }
}

TEST_P(Stream, IndicesPassTwoToThe32) {
  const auto weights = generators::event_weights(5000, signed_weights, 6);
  const std::int64_t first = (std::int64_t{1} << 40) - 2000;
  const auto stream = open({FixedThreshold{10}, 0});
  stream->skip_to(first);
  stream->push_weights(std::span(weights).first(3));  // So that 2^40 falls inside a SIMD vector.
  stream->push_weights(std::span(weights).subspan(3));
  EXPECT_EQ(stream->finish().index, reference::unweight_at(weights, 0, 10, first).index);
  EXPECT_THROW(stream->skip_to(first), InvalidArgument);
}

TEST_P(Stream, MemoryFollowsTheSampleWhenWeightsRise) {
  std::vector<double> weights(200'000);
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = std::exp(0.001 * i);
  for (const Rule& rule : {Rule{}, Rule{ExactCount{1000}}, Rule{OverweightBudget{5}}}) {
    const auto stream = open({rule, 0});
    std::size_t most = 0;
    std::size_t sent = 0;
    for (std::size_t first = 0; first < weights.size(); first += 500) {
      sent += stream->push_weights(std::span(weights).subspan(first, 500)).index.size();
      most = std::max(most, stream->candidates());
    }
    const Sample sample = stream->finish();
    expect_two_pass(sample, weights, {rule, 0});
    EXPECT_GT(sent, 50 * sample.index.size());
    EXPECT_LT(most, 2 * sample.index.size());
  }
}

TEST_P(Stream, EqualKeysGoToTheLowerIndex) {
  std::vector<double> weights(5000);
  for (std::int64_t i = 0; i < std::ssize(weights); ++i) weights[i] = draw(7, i) * (1 << i % 2);
  for (const std::int64_t count : {10, 2500, 2600}) {
    for (const std::size_t batch : {100, 5000}) {
      const Options options{ExactCount{count}, 7};
      const Sample sample = run(weights, options, batch);
      EXPECT_EQ(std::ssize(sample.index), count);
      expect_two_pass(sample, weights, options);
    }
  }
}

TEST_P(Stream, KeepsAllWhenTooFewWeightsAreNonZero) {
  const Sample sample = run({2, 0, -1, 0}, {ExactCount{3}, 0});
  EXPECT_THAT(sample.index, ElementsAre(0, 2));
  EXPECT_THAT(sample.weight, ElementsAre(2, -1));
  for (const Rule& rule : sample_rules()) {
    EXPECT_TRUE(run({}, {rule, 0}).index.empty());
    const Sample none = run({0, 0, -0.0}, {rule, 0});
    EXPECT_TRUE(none.index.empty());
    EXPECT_EQ(none.statistics.trials, 3);
    EXPECT_EQ(none.statistics.efficiency(), 0);
  }
}

TEST_P(Stream, KeepsOverweightsAndSigns) {
  const Sample over = run({1, 1, 1, 10}, {FixedThreshold{1}, 0});
  EXPECT_THAT(over.weight, ElementsAre(1, 1, 1, 10));
  EXPECT_EQ(over.overweights, 1);
  EXPECT_EQ(over.excess, 9);
  const Sample negative = run({7.999999, -8, -7.999999}, {.seed = 0});
  EXPECT_EQ(negative.threshold, 8);
  EXPECT_THAT(negative.weight, ElementsAre(8, -8, -8));
  EXPECT_EQ(run({1, 1, 1, 10}, {OverweightBudget{4}, 0}).threshold, 2);
  EXPECT_DOUBLE_EQ(run({1, 1, -4, 10}, {OverweightFraction{0.5}, 0}).threshold, 3);
}

TEST_P(Stream, DerivesTheFiguresFromTheSums) {
  const Statistics statistics = run({3, 0, -1, 6}, {.seed = 0}).statistics;
  EXPECT_EQ(statistics.cross_section(), 2);
  EXPECT_DOUBLE_EQ(statistics.error(), std::sqrt(30.0 / 3 / 4));
  EXPECT_DOUBLE_EQ(statistics.efficiency(), 2.5 / 6);
  EXPECT_DOUBLE_EQ(statistics.effective_size(), 64.0 / 46);
}

TEST_P(Stream, IsUnbiasedOnSignedHeavyTails) {
  constexpr int seeds = 300;
  const auto weights = generators::event_weights(1000, {.sigma = 2.5, .negative = 0.3}, 8);
  // The sum over a part of the events is any observable.
  const double truth = reference::rounded_sum(std::span(weights).first(500));
  const auto stream = open({.seed = 0});
  for (const Rule& rule :
       {Rule{}, Rule{ExactCount{40}}, Rule{OverweightBudget{30}}, Rule{FixedThreshold{20}}}) {
    Statistics estimates;
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
      stream->reset({rule, seed});
      stream->push_weights(weights);
      const Sample sample = stream->finish();
      const auto part = std::ranges::lower_bound(sample.index, 500) - sample.index.begin();
      estimates += std::accumulate(sample.weight.begin(), sample.weight.begin() + part, 0.0);
    }
    EXPECT_NEAR(estimates.cross_section(), truth, 4 * estimates.error()) << rule.index();
    EXPECT_LT(estimates.error(), 0.1 * std::abs(truth)) << rule.index();
  }
}

TEST_P(Stream, EarlyCutFollowsEachBatchsOwnMaximum) {
  const auto weights = generators::event_weights(12'000, signed_weights, 9);
  const auto stream = open({EarlyCut{0.1}, 9});
  for (std::int64_t first = 0; first < 12'000; first += 3000) {
    const auto batch = std::span(weights).subspan(first, 3000);
    const Survivors survivors = stream->push_weights(batch);
    const auto expected =
        reference::unweight_at(batch, 9, 0.1 * reference::largest_magnitude(batch), first);
    EXPECT_EQ(survivors.threshold, expected.threshold);
    EXPECT_THAT(expected.index, testing::ElementsAreArray(survivors.index));
    EXPECT_THAT(expected.weight, testing::ElementsAreArray(survivors.weight));
  }
  EXPECT_EQ(stream->statistics().sum.value(), reference::rounded_sum(weights));
  EXPECT_EQ(stream->candidates(), 0);
  EXPECT_THROW(stream->finish(), InvalidArgument);
}

TEST_P(Stream, ReportsAnInvalidWeightAndLosesNothing) {
  const auto weights = generators::event_weights(101'000, signed_weights, 10);
  using Limits = std::numeric_limits<double>;
  for (const Rule& rule : sample_rules()) {
    const auto stream = open({rule, 0});
    stream->push_weights(std::span(weights).first(1000));
    for (const double invalid : {Limits::quiet_NaN(), -Limits::infinity(), 1e141}) {
      std::vector<double> spoilt(100'000, 1e6);
      spoilt[90'000] = spoilt[99'999] = invalid;
      EXPECT_THAT([&] { stream->push_weights(spoilt); },
                  testing::Throws<InvalidWeight>(testing::Property(&InvalidWeight::index, 91'000)));
      for (const int before : {3, 18}) {  // Within whole SIMD vectors, and after them.
        EXPECT_THAT([&] { stream->push_weights(std::span(spoilt).subspan(90'000 - before, 20)); },
                    testing::Throws<InvalidWeight>(
                        testing::Property(&InvalidWeight::index, 1000 + before)));
      }
    }
    expect_two_pass(stream->finish(), std::span(weights).first(1000), {rule, 0});
    stream->push_weights(std::span(weights).subspan(1000));
    expect_two_pass(stream->finish(), weights, {rule, 0});
  }
}

TEST_P(Stream, RefusesBadArguments) {
  for (const Rule& rule :
       {Rule{ExactCount{0}}, Rule{OverweightBudget{-1}}, Rule{FixedThreshold{NAN}},
        Rule{EarlyCut{INFINITY}}, Rule{OverweightFraction{1}}, Rule{OverweightFraction{-0.1}},
        Rule{OverweightFraction{NAN}}}) {
    EXPECT_THROW(open({rule, 0}), InvalidArgument);
  }
  EXPECT_THROW(open({ExactCount{5}, 0, false}), InvalidArgument);
  EXPECT_THROW(open({OverweightFraction{0.1}, 0, false}), InvalidArgument);
  const std::vector<double> four(4, 1);
  const std::vector<float> two(2, 1);
  const std::array factors = {on_host(four), on_host(two)};
  const auto stream = open({.seed = 0});
  EXPECT_THAT([&] { stream->push({factors}); },
              ThrowsMessage<InvalidArgument>("factor 1 has 2 entries, expected 4"));
  EXPECT_THROW(stream->push({}), InvalidArgument);
  EXPECT_THROW(stream->push({std::span(factors).first(1), NAN}), InvalidArgument);
}

}  // namespace
}  // namespace isokern::unweight
