#include <gmock/gmock.h>

#include <isokern/core/error.hpp>
#include <isokern/sky/patches.hpp>
#include <numeric>

#include "job_runner.hpp"
#include "validation/generators/sky.hpp"
#include "validation/reference/sky.hpp"

namespace isokern::test {
namespace {

using reference::SkyRows;
using sky::Estimator;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

SkyRows to_rows(const generators::SkyPoints& points) { return {points.ra, points.dec, {}, {}}; }

SkyRows weighted(int count, int seed) {
  SkyRows rows = to_rows(generators::uniform_sky(count, seed));
  for (int i = 0; i < count; ++i) {
    rows.weight.push_back(i % 2 == 0 ? 2 : 1 - seed % 2 * (i % 7) / 4.0);
    rows.patch.push_back(static_cast<std::int32_t>(rows.ra[i] / 90));
  }
  return rows;
}

SkyRows only_patch(SkyRows rows, int patch) {
  for (std::size_t i = 0; i < rows.ra.size(); ++i) rows.patch[i] = rows.patch[i] == patch ? 0 : 1;
  return rows;
}

/// A recount without the pairs within a patch, and with those that cross its border times `kept`.
reference::PairSums sum_without(const SkyRows& a, const SkyRows* b, const sky::Bins& bins,
                                int patch, double kept) {
  reference::PairSums sums = reference::sum_pairs(a, b, bins.edges(), patch);
  const reference::PairSums all = reference::sum_pairs(a, b, bins.edges());
  const SkyRows own = only_patch(b != nullptr ? *b : a, patch);
  const reference::PairSums within =
      reference::sum_pairs(only_patch(a, patch), b != nullptr ? &own : nullptr, bins.edges(), 1);
  for (std::size_t k = 0; k < bins.size(); ++k) {
    sums.weights[k] += kept * (all.weights[k] - within.weights[k] - sums.weights[k]);
  }
  sums.total_weight += kept * (all.total_weight - within.total_weight - sums.total_weight);
  return sums;
}

/// The textbook formulas on recounts. Null second rows mean one sample.
std::vector<double> recount(Estimator estimator, const SkyRows& d1, const SkyRows& r1,
                            const SkyRows* d2, const SkyRows* r2, const sky::Bins& bins,
                            int left_out, double kept) {
  const auto sum = [&](const SkyRows& a, const SkyRows* b) {
    return sum_without(a, b, bins, left_out, kept);
  };
  const reference::PairSums terms[] = {sum(d1, d2), sum(d1, r2 != nullptr ? r2 : &r1),
                                       sum(r1, d2 != nullptr ? d2 : &d1), sum(r1, r2)};
  std::vector<double> omega;
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    const auto share = [&](int k) { return terms[k].weights[bin] / terms[k].total_weight; };
    const double dd = share(0), dr = share(1), rd = share(2), rr = share(3);
    const double by_estimator[] = {(dd - dr - rd + rr) / rr, dd / rr - 1, dd / dr - 1,
                                   dd * rr / dr / rd - 1};
    omega.push_back(by_estimator[static_cast<int>(estimator)]);
  }
  return omega;
}

TEST(SkyEstimators, EqualRecountsWithEachPatchLeftOut) {
  const SkyRows d1 = weighted(150, 1), r1 = weighted(200, 2);
  const SkyRows d2 = weighted(170, 3), r2 = weighted(140, 4);
  const sky::Bins bins({5, 20, 60, 170});
  using enum sky::CrossPatchWeight;
  const double matched = 1 - 4 / (2 + 3 * std::sqrt(2.0));
  for (const auto& [cross, weighting, kept] :
       {std::tuple(false, simple, 0.0), std::tuple(true, simple, 0.0), std::tuple(false, mean, 0.5),
        std::tuple(false, match, matched), std::tuple(true, match, matched)}) {
    runtime::CorrelationJob job{{view(d1), view(r1)}};
    if (cross) job.second = {view(d2), view(r2)};
    const sky::Counts counts = correlate(job, bins).counts;
    for (const Estimator estimator : {Estimator::landy_szalay, Estimator::natural,
                                      Estimator::davis_peebles, Estimator::hamilton}) {
      const auto without = [&](int patch) {
        return recount(estimator, d1, r1, cross ? &d2 : nullptr, cross ? &r2 : nullptr, bins, patch,
                       kept);
      };
      const sky::Statistic omega = counts.with(estimator, weighting).xi();
      EXPECT_THAT(omega.values, Pointwise(DoubleNear(1e-12), without(-1)));

      const std::vector<double> samples[] = {without(0), without(1), without(2), without(3)};
      const auto deviation = [&](int k, int bin) {
        return samples[k][bin] -
               (samples[0][bin] + samples[1][bin] + samples[2][bin] + samples[3][bin]) / 4;
      };
      std::vector<double> covariance(9);
      for (int entry = 0; entry < 9; ++entry) {
        for (int k = 0; k < 4; ++k) {
          covariance[entry] += 0.75 * deviation(k, entry / 3) * deviation(k, entry % 3);
        }
      }
      EXPECT_THAT(omega.covariance(), Pointwise(DoubleNear(1e-13), covariance));
      EXPECT_NEAR(omega.errors()[1], std::sqrt(covariance[4]), 1e-12);
    }
  }
}

TEST(SkyEstimators, SelfPairsAreOrderedAndWeighed) {
  const SkyRows rows{{0, 1.5, 50}, {0, 0, 0}, {2, 3, 5}, {0, 0, 1}};
  const sky::Counts counts =
      correlate({.first = {view(rows)}, .options = {.self_pairs = true}}, sky::Bins({0, 1, 2}))
          .counts;
  const sky::BinnedPairs& dd = counts.pairs(sky::Term::dd);
  EXPECT_THAT(dd.counts, ElementsAre(3, 2));
  EXPECT_THAT(dd.weights, ElementsAre(38, 12));
  EXPECT_THAT(dd.outside, ElementsAre(25, 0, 13, 12));
  EXPECT_EQ(dd.norm, 100);
  EXPECT_THAT(dd.outside_norms, ElementsAre(25, 25));
  EXPECT_THAT(dd.crossing_norms, ElementsAre(50, 50));
}

TEST(SkyEstimators, SimpleJackknifeErrorsAreTheSizeOfTheScatterBetweenMocks) {
  constexpr int mock_count = 100;
  const sky::Bins bins({0.3, 0.8, 1.6, 3});
  const generators::ClusteredSky model{600, 5, 0.7};
  const SkyRows footprint = to_rows(generators::uniform_sky(20'000, 0));
  const sky::Patches patches(footprint.ra, footprint.dec, 30);
  double squares[3] = {};
  double variances[3] = {};
  for (int mock = 1; mock <= mock_count; ++mock) {
    SkyRows data = to_rows(model.draw(mock));
    SkyRows randoms = to_rows(generators::uniform_sky(4000, 1000 + mock));
    for (SkyRows* rows : {&data, &randoms}) rows->patch = patches.label(rows->ra, rows->dec);
    const sky::Statistic estimate =
        correlate({.first = {view(data), view(randoms)},
                   .options = {.cross_patch_weight = sky::CrossPatchWeight::simple}},
                  bins)
            .counts.xi();
    const std::vector<double>& omega = estimate.values;
    const std::vector<double> errors = estimate.errors();
    for (int bin = 0; bin < 3; ++bin) {
      squares[bin] +=
          std::pow(omega[bin] - model.omega(bins.edges()[bin], bins.edges()[bin + 1]), 2);
      variances[bin] += errors[bin] * errors[bin];
    }
  }
  // A pair across two patches is left out twice, so chance pairs count up to double in a jackknife
  // variance. The scatter of 100 mocks is itself known to 7%, and three times that is allowed.
  for (int bin = 0; bin < 3; ++bin) {
    EXPECT_GT(std::sqrt(variances[bin] / squares[bin]), 1 / 1.21);
    EXPECT_LT(std::sqrt(variances[bin] / squares[bin]), std::sqrt(2.0) * 1.21);
  }
}

TEST(SkyPatches, AreEqualCompactAndBlindToRowOrder) {
  constexpr int count = 37;
  generators::SkyPoints points = generators::octant_sky(10'000);
  const auto labels = sky::Patches(points.ra, points.dec, count).label(points.ra, points.dec);
  for (int patch = 0; patch < count; ++patch) {
    SkyRows own;
    for (std::size_t i = 0; i < labels.size(); ++i) {
      if (labels[i] != patch) continue;
      own.ra.push_back(points.ra[i]);
      own.dec.push_back(points.dec[i]);
    }
    EXPECT_THAT(own.ra.size(), testing::AnyOf(270, 271));
    // Twice the diameter of a disc of the same area.
    EXPECT_EQ(reference::sum_pairs(own, nullptr, std::array{26.6, 180.0}).counts[0], 0) << patch;
  }
  generators::SkyPoints reversed{{points.ra.rbegin(), points.ra.rend()},
                                 {points.dec.rbegin(), points.dec.rend()}};
  EXPECT_EQ(sky::Patches(reversed.ra, reversed.dec, count).label(points.ra, points.dec), labels);
  EXPECT_THROW(sky::Patches(points.ra, points.dec, 0), InvalidArgument);
}

TEST(SkyBins, HaveTidyEdgesAndRefuseBadOnes) {
  const auto edges = [](const sky::Bins& bins) {
    return std::vector(bins.edges().begin(), bins.edges().end());
  };
  EXPECT_THAT(edges(sky::Bins::linear(0.1, 0.4, 3)), ElementsAre(0.1, 0.2, 0.3, 0.4));
  EXPECT_THAT(edges(sky::Bins::logarithmic(0.01, 10, 3)), ElementsAre(0.01, 0.1, 1, 10));
  for (const auto& bad :
       std::vector<std::vector<double>>{{}, {1}, {1, 1}, {-1, 1}, {0, 181}, {0, NAN}}) {
    EXPECT_THROW(sky::Bins{bad}, InvalidArgument);
  }
  EXPECT_THROW(sky::Bins::linear(0, 1, 1'000'000'000'000), InvalidArgument);
  EXPECT_THROW(sky::Bins::logarithmic(0, 1, 5), InvalidArgument);
}

}  // namespace
}  // namespace isokern::test
