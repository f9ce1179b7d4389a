#include <gmock/gmock.h>

#include <map>
#include <numeric>
#include <random>

#include "brute_force.hpp"
#include "fields.hpp"
#include "gpu_schedule.hpp"
#include "row_counter.hpp"
#include "support/backends.hpp"
#include "support/knobs.hpp"

namespace isokern::test {
namespace {

using reference::SkyRows;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Counts = std::vector<std::int64_t>;

template <class Exec>
using Counter = RowCounter<Exec, SkyRows>;

template <class Exec>
sky::PairTotals total_with_teams(Counter<Exec>& counter, const SkyRows& first,
                                 const SkyRows* second, const sky::Bins& bins) {
  const auto other = counter.sort(second != nullptr ? *second : SkyRows());
  return sky::detail::total_with<Exec>(
      counter.exec, {counter.sort(first), second != nullptr ? &other : nullptr, bins, {}},
      counter.workspace, GpuSchedule<Exec, false>{counter.exec, counter.workspace});
}

/// A seeded job, with the reference's answers for all rows and without patch 1.
struct Case {
  SkyRows first;
  std::optional<SkyRows> other;
  sky::Bins bins = sky::Bins({0, 1});
  std::map<int, reference::PairSums> expected;

  explicit Case(unsigned seed) {
    Fields fields(seed);
    first = fields.rows(false);
    if (seed % 3 != 0) other = fields.rows(true);
    bins = fields.bins(other.has_value());
    if (seed % 2 != 0) fields.add_weights(first);
    if (seed % 4 == 1 && other) fields.add_weights(*other);
    if (seed % 5 == 0) {
      fields.add_patches(first);
      if (other) fields.add_patches(*other);
      expected[1] = reference::sum_pairs(first, second(), bins.edges(), 1);
    }
    expected[-1] = reference::sum_pairs(first, second(), bins.edges());
  }

  [[nodiscard]] const SkyRows* second() const { return other ? &*other : nullptr; }

  void check(const sky::PairTotals& totals) const {
    for (const auto& [left_out, sums] : expected) {
      for (std::size_t bin = 0; bin < bins.size(); ++bin) {
        if (sums.undecided[bin]) continue;
        ASSERT_EQ(totals.count(bin, left_out), sums.counts[bin]) << "bin " << bin;
        ASSERT_NEAR(totals.weight(bin, left_out), sums.weights[bin], 1e-9 * sums.sizes[bin]);
      }
      EXPECT_NEAR(totals.total_weight(left_out), sums.total_weight,
                  1e-9 * std::abs(sums.total_weight));
    }
  }
};

const std::vector<Case>& cases() {
  static const auto all = [] {
    std::vector<Case> made;
    const char* count = std::getenv("ISOKERN_SKY_CASES");
    for (int seed = 0; seed < (count != nullptr ? std::stoi(count) : 120); ++seed) {
      made.emplace_back(seed);
    }
    return made;
  }();
  return all;
}

std::vector<double> weights(const sky::PairTotals& totals) {
  std::vector<double> values{totals.total_weight()};
  for (std::size_t bin = 0; bin < totals.bins(); ++bin) values.push_back(totals.weight(bin));
  return values;
}

ISOKERN_BACKEND_SUITE(Sky);

TYPED_TEST(Sky, MatchesABruteForce) {
  Counter<TypeParam> counter;
  expect_brute_force(counter, cases());
}

TYPED_TEST(Sky, ThePlainScheduleGivesTheSameBits) {
  Counter<TypeParam> tuned;
  Counter<TypeParam> plain{{}, Workspace<TypeParam>(Schedule::plain)};
  for (const Case& job : cases()) {
    const auto number = &job - cases().data();
    SCOPED_TRACE(number);
    const Knobs knobs({number % 8 == 0 ? 2 : 1, number % 3 == 0 ? 4096 : 0});
    const sky::PairTotals totals = plain.total(job.first, job.second(), job.bins);
    job.check(totals);
    EXPECT_EQ(weights(totals), weights(tuned.total(job.first, job.second(), job.bins)));
  }
}

TYPED_TEST(Sky, TheGpuScheduleGivesTheSameBitsOnTwoHostThreads) {
  if (test_lanes<TypeParam> != 2) GTEST_SKIP() << "OpenMP stands in for a GPU";
  ISOKERN_SKIP_WITHOUT_LANES(this->exec);
  Counter<TypeParam> counter;
  for (const Case& job : cases()) {
    SCOPED_TRACE(&job - cases().data());
    const sky::PairTotals totals = total_with_teams(counter, job.first, job.second(), job.bins);
    job.check(totals);
    EXPECT_EQ(weights(totals), weights(counter.total(job.first, job.second(), job.bins)));
  }
}

// Tiles so narrow that a GPU reads them with a cubic. On the equator, whole rows of pairs lie on
// edges.
TYPED_TEST(Sky, DenseFieldsInEvenBinsMatchThePlainSchedule) {
  Counter<TypeParam> tuned;
  Counter<TypeParam> plain{{}, Workspace<TypeParam>(Schedule::plain)};
  const sky::Bins bins = sky::Bins::linear(0, 180, 720);
  const auto counts_of = [&](const sky::PairTotals& totals) {
    Counts counts;
    for (int left_out = -1; left_out < totals.patches(); ++left_out) {
      for (std::size_t bin = 0; bin < bins.size(); ++bin)
        counts.push_back(totals.count(bin, left_out));
    }
    return counts;
  };
  std::mt19937_64 random(1);
  std::uniform_real_distribution offset(-2.0, 2.0);
  SkyRows rows;
  for (const double ra : {0, 12, 70, 110, 181}) {
    for (int k = 0; k < 450; ++k) {
      const bool on_equator = k % 10 == 0;
      rows.ra.push_back(ra + (on_equator ? std::round(4 * offset(random)) / 4 : offset(random)));
      rows.dec.push_back(on_equator ? 0 : offset(random));
    }
  }
  for (const bool has_patches : {false, true}) {
    for (std::size_t k = 0; has_patches && k < rows.ra.size(); ++k)
      rows.patch.push_back(static_cast<int>(k / 450));
    const Counts expected = counts_of(plain.total(rows, nullptr, bins));
    EXPECT_EQ(counts_of(tuned.total(rows, nullptr, bins)), expected);
    if (test_lanes<TypeParam> != 2) continue;
    ISOKERN_SKIP_WITHOUT_LANES(this->exec);
    EXPECT_EQ(counts_of(total_with_teams(tuned, rows, nullptr, bins)), expected);
  }
}

TYPED_TEST(Sky, BitsDependOnNeitherBackendNorRowOrderNorShares) {
  Counter<TypeParam> counter;
  Counter<Kokkos::DefaultHostExecutionSpace> host;
  for (std::size_t k = 1; k < 40; k += 2) {
    const Case& job = cases().at(k);
    SkyRows reversed = job.first;
    for (auto* column : {&reversed.ra, &reversed.dec, &reversed.weight})
      std::ranges::reverse(*column);
    std::ranges::reverse(reversed.patch);
    sky::PairTotals sum = counter.total(reversed, job.second(), job.bins, {0, 7});
    for (int share = 1; share < 7; ++share) {
      sum += counter.total(reversed, job.second(), job.bins, {share, 7});
    }
    EXPECT_EQ(weights(sum), weights(host.total(job.first, job.second(), job.bins))) << k;
  }
}

TYPED_TEST(Sky, HardPairsFallInTheirBins) {
  Counter<TypeParam> counter;
  const sky::Bins bins = sky::Bins::linear(0, 180, 720);
  const auto only = [](std::size_t bin) {
    Counts counts(720);
    counts[bin] = 1;
    return counts;
  };
  const auto pair = [&](double ra1, double dec1, double ra2, double dec2) {
    return counter.count({{ra1, ra2}, {dec1, dec2}, {}, {}}, nullptr, bins);
  };
  EXPECT_EQ(pair(10, 0, 33, 0), only(92));
  EXPECT_EQ(pair(12.3, -4.5, 12.3, -4.5), only(0));
  EXPECT_EQ(pair(0, 0, 180, 0), only(719));
  EXPECT_EQ(pair(0, 0, 179.5, 0), only(718));
  EXPECT_EQ(pair(0, 0, 178, 0), only(712));
  EXPECT_EQ(pair(0, 90, 123, 90), only(0));
  const SkyRows randoms{{1}, {0}, {}, {}};
  for (const double ra : {-1, 359})
    EXPECT_EQ(counter.count({{ra}, {0}, {}, {}}, &randoms, bins), only(8));
  EXPECT_EQ(counter.count({}, nullptr, bins), Counts(720));
  EXPECT_EQ(counter.count({}, &randoms, bins), Counts(720));
  EXPECT_EQ(counter.count(randoms, nullptr, bins), Counts(720));

  SkyRows meridian;
  Counts expected(720);
  for (int k = 0; k < 41; ++k) {
    meridian.ra.push_back(77);
    meridian.dec.push_back(0.25 * k);
    if (k > 0) expected[k] = 41 - k;
  }
  EXPECT_EQ(counter.count(meridian, nullptr, bins), expected);
}

TYPED_TEST(Sky, NoCounterWraps) {
  constexpr std::int64_t size = 100'000;
  constexpr std::int64_t pairs = 4'999'950'000;
  Counter<TypeParam> counter;
  SkyRows rows{std::vector(size, 5.0), std::vector(size, 6.0), {}, {}};
  EXPECT_EQ(counter.count(rows, nullptr, sky::Bins::linear(0, 180, 720))[0], pairs);
  // The largest whole weight, and products that sum to more than 2^128.
  rows = {std::vector(3 * size, 5.0),
          std::vector(3 * size, 6.0),
          std::vector(3 * size, std::nextafter(-2.0, 0)),
          {}};
  const sky::PairTotals totals = counter.total(rows, nullptr, sky::Bins({0, 1}));
  EXPECT_EQ(totals.count(0), 44'999'850'000);
  EXPECT_DOUBLE_EQ(totals.weight(0), 4 * 44'999'850'000.0);
}

TYPED_TEST(Sky, AMovedCatalogueSurvivesTheReuseOfItsVariable) {
  Counter<TypeParam> counter;
  auto reused = counter.sort({{1, 1}, {3, 3}, {}, {}});
  const auto kept = std::move(reused);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  reused.assign(counter.exec, counter.points({{1, 50}, {3, 3}, {}, {}}), counter.workspace);
  const sky::Bins bins({0, 1});
  EXPECT_EQ(sky::total_pairs(counter.exec, kept, bins, {}, counter.workspace).count(0), 1);
  EXPECT_EQ(sky::total_pairs(counter.exec, reused, bins, {}, counter.workspace).count(0), 0);
}

TYPED_TEST(Sky, RefusesBadArgumentsAndKeepsTheCatalogue) {
  Counter<TypeParam> counter;
  auto catalogue = counter.sort({{1, 2}, {3, 4}, {}, {}});
  const std::pair<SkyRows, std::string> bad[] = {
      {{{1, 2}, {3, 91}, {}, {}}, "point 1 is at ra 2, dec 91"},
      {{{NAN, NAN}, {3, 4}, {}, {}}, "point 0 is at ra nan"},
      {{{1, 2}, {3}, {}, {}}, "dec has 1 entries, expected 2"},
      {{{1, 2}, {3, 4}, {1, INFINITY}, {}}, "point 1 has weight inf"},
      {{{1, 2}, {3, 4}, {}, {0, -1}}, "point 1 is in patch -1"}};
  for (const auto& entry : bad) {
    const auto assign = [&] {
      catalogue.assign(counter.exec, counter.points(entry.first), counter.workspace);
    };
    EXPECT_THAT(assign, ThrowsMessage<InvalidArgument>(HasSubstr(entry.second)));
  }
  const sky::Bins bins({0, 180});
  EXPECT_EQ(sky::total_pairs(counter.exec, catalogue, bins, {}, counter.workspace).count(0), 1);
  const SkyRows patched{{1}, {2}, {}, {0}};
  EXPECT_THROW(counter.total({{1}, {2}, {}, {}}, &patched, bins), InvalidArgument);
  EXPECT_THROW(counter.total(patched, nullptr, bins, {2, 2}), InvalidArgument);
}

}  // namespace
}  // namespace isokern::test
