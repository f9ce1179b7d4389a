#include <gmock/gmock.h>

#include <isokern/sky/distance.hpp>
#include <map>

#include "brute_force.hpp"
#include "gpu_schedule.hpp"
#include "row_counter.hpp"
#include "support/knobs.hpp"
#include "volumes.hpp"

namespace isokern::test {
namespace {

using reference::SpaceRows;
using sky::Bins;
using sky::LineOfSight;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Counts = std::vector<std::int64_t>;

template <class Exec>
using SpaceCounter = RowCounter<Exec, SpaceRows>;

/// A seeded job, with the reference's answers for all rows and without patch 1.
struct Volume {
  SpaceRows first;
  std::optional<SpaceRows> other;
  Bins bins = Bins::r({0, 1});
  std::map<int, reference::SpaceSums> expected;

  explicit Volume(unsigned seed) {
    Volumes volumes(seed);
    first = volumes.rows();
    if (seed % 3 == 0) other = volumes.rows();
    bins = volumes.bins();
    if (seed % 2 != 0) volumes.add_weights(first);
    if (seed % 4 == 1 && other) volumes.add_weights(*other);
    if (seed % 5 == 0) {
      volumes.add_patches(first);
      if (other) volumes.add_patches(*other);
      expected[1] = reference::sum_pairs(first, second(), bins, 1);
    }
    expected[-1] = reference::sum_pairs(first, second(), bins);
  }

  [[nodiscard]] const SpaceRows* second() const { return other ? &*other : nullptr; }

  void check(const sky::PairTotals& totals) const {
    for (const auto& [left_out, sums] : expected) {
      for (std::size_t bin = 0; bin < bins.size(); ++bin) {
        if (sums.undecided[bin]) continue;
        ASSERT_EQ(totals.count(bin, left_out), sums.counts[bin]) << "bin " << bin;
        ASSERT_NEAR(totals.weight(bin, left_out), sums.weights[bin], 1e-9 * sums.sizes[bin]);
        if (left_out >= 0) continue;
        ASSERT_NEAR(totals.separation_sum(bin), sums.separations[bin],
                    (first.weight.empty() ? 1e-14 : 1e-9) * sums.sizes[bin] * bins.edges().back());
      }
      EXPECT_NEAR(totals.total_weight(left_out), sums.total_weight,
                  1e-9 * std::abs(sums.total_weight));
    }
  }
};

const std::vector<Volume>& volumes() {
  static const auto all = [] {
    std::vector<Volume> made;
    const char* count = std::getenv("ISOKERN_SKY_CASES");
    for (int seed = 0; seed < (count != nullptr ? std::stoi(count) : 150); ++seed)
      made.emplace_back(seed);
    return made;
  }();
  return all;
}

std::vector<double> sums_of(const sky::PairTotals& totals) {
  std::vector<double> values{totals.total_weight()};
  for (std::size_t bin = 0; bin < totals.bins(); ++bin) {
    values.insert(values.end(), {double(totals.count(bin)), totals.weight(bin),
                                 totals.weight(bin, 0), totals.separation_sum(bin)});
  }
  return values;
}

ISOKERN_BACKEND_SUITE(Space);

TYPED_TEST(Space, MatchesABruteForce) {
  SpaceCounter<TypeParam> counter;
  expect_brute_force(counter, volumes());
}

TYPED_TEST(Space, ThePlainScheduleGivesTheSameBits) {
  SpaceCounter<TypeParam> tuned;
  SpaceCounter<TypeParam> plain{{}, Workspace<TypeParam>(Schedule::plain)};
  for (const Volume& job : volumes()) {
    const auto number = &job - volumes().data();
    SCOPED_TRACE(number);
    // On a GPU, the little scratch also has the tuned schedule take several passes.
    const Knobs knobs(
        {number % 8 == 0 ? 2 : 1, number % 3 == 0 && detail::is_gpu<TypeParam> ? 36'000 : 0});
    EXPECT_EQ(sums_of(plain.total(job.first, job.second(), job.bins)),
              sums_of(tuned.total(job.first, job.second(), job.bins)));
  }
}

TYPED_TEST(Space, TheGpuScheduleGivesTheSameBitsOnTwoHostThreads) {
  if (test_lanes<TypeParam> != 2) GTEST_SKIP() << "OpenMP stands in for a GPU";
  ISOKERN_SKIP_WITHOUT_LANES(this->exec);
  SpaceCounter<TypeParam> counter;
  for (std::size_t k = 0; k < volumes().size() / 3; ++k) {
    const Volume& job = volumes()[k];
    const auto other = counter.sort(job.other.value_or(SpaceRows()));
    const Knobs knobs({1, k % 4 == 0 ? 4096 : 0});
    const sky::PairTotals totals = sky::detail::total_with<TypeParam>(
        counter.exec,
        {counter.sort(job.first),
         job.other ? &other : nullptr,
         job.bins,
         {.mean_separation = true}},
        counter.workspace, GpuSchedule<TypeParam, true>{counter.exec, counter.workspace});
    EXPECT_EQ(sums_of(totals), sums_of(counter.total(job.first, job.second(), job.bins))) << k;
  }
}

TYPED_TEST(Space, BitsDependOnNeitherBackendNorRowOrderNorShares) {
  SpaceCounter<TypeParam> counter;
  SpaceCounter<Kokkos::DefaultHostExecutionSpace> host;
  for (std::size_t k = 0; k < 40; ++k) {
    const Volume& job = volumes().at(k);
    SpaceRows reversed = job.first;
    for (auto* column : {&reversed.x, &reversed.y, &reversed.z, &reversed.weight})
      std::ranges::reverse(*column);
    std::ranges::reverse(reversed.patch);
    sky::PairTotals sum = counter.total(reversed, job.second(), job.bins, {0, 3, 0, true});
    for (const int share : {1, 2})
      sum += counter.total(reversed, job.second(), job.bins, {share, 3, 0, true});
    EXPECT_EQ(sums_of(sum), sums_of(host.total(job.first, job.second(), job.bins))) << k;
  }
}

/// Enough points for tiles that are small beside the bins, and for a tree of three levels.
TYPED_TEST(Space, DenseCataloguesGetThePlainCounts) {
  SpaceCounter<TypeParam> tuned;
  SpaceCounter<TypeParam> plain{{}, Workspace<TypeParam>(Schedule::plain)};
  std::mt19937_64 random(5);
  std::uniform_real_distribution along(0.0, 1.0);
  SpaceRows rows;
  for (int k = 0; k < 40'000; ++k) {
    // A thin rod through the observer, with a knot.
    const double width = k % 40 == 0 ? 0.01 : 1;
    rows.x.push_back(4000 * width * width * (along(random) - 0.1));
    rows.y.push_back(3 * width * along(random));
    rows.z.push_back(3 * width * along(random));
    rows.weight.push_back(along(random) - 0.2);
    rows.patch.push_back(k % 40 == 0 ? 1 : static_cast<int>((rows.x.back() + 400) / 700));
  }
  const sky::Space box{
      .box = {{4000, 100, 100}}, .line_of_sight = LineOfSight::x, .is_signed = true};
  const auto logarithmic = sky::logarithmic_edges(0.1, 30, 6);
  for (const Bins& bins :
       {Bins::r(logarithmic, {.box = box.box}),
        Bins::smu(sky::linear_edges(0, 20, 20), 200, {.is_signed = true}),
        Bins::rppi({0, 0.5, 10}, {-30, 0, 30}, box),
        Bins::rppi(logarithmic, {0, 20}, {.line_of_sight = LineOfSight::first})}) {
    const sky::PairTotals expected = plain.total(rows, nullptr, bins, {});
    const sky::PairTotals found = tuned.total(rows, nullptr, bins, {});
    EXPECT_EQ(tuned.count(rows, nullptr, bins), counts_of(expected));
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
      ASSERT_EQ(found.weight(bin), expected.weight(bin));
      ASSERT_EQ(found.count(bin, 2), expected.count(bin, 2));
    }
  }
}

TYPED_TEST(Space, HardPairsFallInTheirBins) {
  SpaceCounter<TypeParam> counter;
  using Point = std::array<double, 3>;
  using Found = std::map<std::size_t, std::int64_t>;
  const auto bins_of = [&](const Point& a, const Point& b, const Bins& bins) {
    const Counts counts =
        counter.count({{a[0], b[0]}, {a[1], b[1]}, {a[2], b[2]}, {}, {}}, nullptr, bins);
    Found found;
    for (std::size_t bin = 0; bin < counts.size(); ++bin) {
      if (counts[bin] != 0) found[bin] = counts[bin];
    }
    return found;
  };
  const auto edges = sky::linear_edges(0, 10, 10);
  const Bins survey = Bins::smu(edges, 10);
  EXPECT_EQ(bins_of({30, 40, 0}, {33, 44, 0}, survey), (Found{{59, 1}})) << "mu = 1";
  EXPECT_EQ(bins_of({7, 8, 9}, {7, 8, 9}, survey), (Found{{0, 1}})) << "one position";
  EXPECT_EQ(bins_of({-1, -2, 2}, {1, 2, -2}, survey), (Found{{60, 1}})) << "about the observer";
  const Bins box = Bins::smu(edges, 10, {.box = {{30, 40, 50}}});
  EXPECT_EQ(bins_of({0, 0, 0}, {4, 0, 3}, box), (Found{{56, 1}})) << "mu = 3 / 5";
  EXPECT_EQ(bins_of({29, 39, 49}, {0, 1, 1}, box), (Found{{36, 1}})) << "across a corner";
  EXPECT_EQ(bins_of({0.1, 0, 0}, {0.3, 0, 0}, Bins::r({0.1, 0.2, 0.3})), (Found{{1, 1}}));
  const Bins both_ways =
      Bins::rppi({0, 5}, {-2, -1, 0, 1, 2}, {.line_of_sight = LineOfSight::z, .is_signed = true});
  EXPECT_EQ(bins_of({0, 0, 0}, {1, 0, 0}, both_ways), (Found{{2, 2}}));
  EXPECT_EQ(bins_of({0, 0, 0}, {1, 0, 1}, both_ways), (Found{{1, 1}, {3, 1}}));
  EXPECT_EQ(bins_of({0, 0, 0}, {1, 0, 2}, both_ways), (Found{{0, 1}}));
  EXPECT_EQ(counter.count({}, nullptr, survey), Counts(100));
}

/// Every pair of a cubic lattice is on an edge of pi, and many on one of rp too.
TYPED_TEST(Space, APeriodicLatticeHasItsKnownNeighbours) {
  constexpr int side = 16;
  SpaceRows rows;
  for (int k = 0; k < side * side * side; ++k) {
    rows.x.push_back(0.1 * (k % side));
    rows.y.push_back(0.1 * (k / side % side));
    rows.z.push_back(0.1 * (k >> 8));
  }
  const auto edges = sky::linear_edges(0, 0.6, 6);
  Counts expected(36);
  for (int k = 0; k < 11 * 11 * 11; ++k) {
    const auto rp = static_cast<int>(std::hypot(k % 11 - 5, k / 11 % 11 - 5));
    const int pi = std::abs(k / 121 - 5);
    if (rp < 6 && rp + pi > 0) expected[6 * rp + pi] += std::ssize(rows.x) / 2;
  }
  const Bins bins = Bins::rppi(edges, edges, {.box = {{1.6, 1.6, 1.6}}});
  EXPECT_EQ(SpaceCounter<TypeParam>().count(rows, nullptr, bins), expected);
}

TYPED_TEST(Space, APointIsNotPairedWithItself) {
  SpaceCounter<TypeParam> counter;
  const SpaceRows first{{10, 11, 13}, {0, 0, 0}, {0, 0, 0}, {1, 2, 3}, {}};
  const SpaceRows reweighed{first.x, first.y, first.z, {1, 1, 1}, {}};
  const Bins bins = Bins::smu({0, 5}, 2);
  const sky::PairTotals all = counter.total(first, &reweighed, bins);
  EXPECT_EQ(counts_of(all), (Counts{0, 6}));
  EXPECT_EQ(all.shared_points(), 3);
  EXPECT_EQ(all.total_weight(), 12);
  const SpaceRows rounded{{10.000001, 12}, {0, 0}, {0, 0}, {}, {}};
  const sky::PairTotals some = counter.total(first, &rounded, bins, {.same_point = 1e-5});
  EXPECT_EQ(counts_of(some), (Counts{0, 5}));
  EXPECT_EQ(some.total_weight(), 11);
}

TYPED_TEST(Space, RedshiftsAndDistancesPlaceTheirPoints) {
  SpaceCounter<TypeParam> counter;
  const auto column = [&](const std::vector<double>& values) {
    return to_device(counter.exec, values);
  };
  const auto separation = [&](const sky::Points<TypeParam>& points) {
    const sky::Catalogue<TypeParam> catalogue(counter.exec, points, counter.workspace);
    return sky::total_pairs(counter.exec, catalogue, Bins::r({0, 1e4}), {.mean_separation = true},
                            counter.workspace)
        .mean_separation(0);
  };
  sky::Points<TypeParam> points{column({10, 100}), column({0, 0})};
  EXPECT_THAT([&] { separation(points); },
              ThrowsMessage<InvalidArgument>(HasSubstr("points in space")));
  points.distance = column({3, 4});
  EXPECT_NEAR(separation(points), 5, 1e-14);
  points.distance = {};
  points.redshift = column({0.5, 2});
  EXPECT_THAT([&] { separation(points); }, ThrowsMessage<InvalidArgument>(HasSubstr("omega_m")));
  points.omega_m = 0.3;
  EXPECT_NEAR(
      separation(points),
      std::hypot(reference::comoving_distance(0.5, 0.3), reference::comoving_distance(2, 0.3)),
      1e-10);
  points.redshift = column({0.5, -0.001});
  EXPECT_THAT([&] { separation(points); },
              ThrowsMessage<InvalidArgument>(HasSubstr("point 1 has redshift -0.001")));
  EXPECT_THAT([&] { counter.sort({{1, NAN}, {1, 1}, {1, 1}, {}, {}}); },
              ThrowsMessage<InvalidArgument>(HasSubstr("point 1 is at x nan")));
}

TEST(ComovingDistance, IsWithinItsBound) {
  for (const double omega_m : {0.0, 1e-4, 0.05, 0.25, 0.315, 0.9, 1.0}) {
    EXPECT_EQ(sky::comoving_distance(0, omega_m), 0);
    for (const double redshift :
         {1e-12, 1e-3, 0.1, 0.777, 0.78, 2.1, 3.0, 1100.0, sky::max_redshift}) {
      const double expected = reference::comoving_distance(redshift, omega_m);
      EXPECT_NEAR(sky::comoving_distance(redshift, omega_m), expected, 1e-14 * expected);
    }
  }
}

TEST(SpaceBins, RefuseWhatCannotBeCounted) {
  const auto refusal = [](const char* cause) {
    return ThrowsMessage<InvalidArgument>(HasSubstr(cause));
  };
  const sky::Space box{.box = {{100, 100, 40}}};
  EXPECT_THAT([&] { Bins::r({0, 20}, box); }, refusal("half the box's side of 40 along z"));
  EXPECT_EQ(Bins::rppi({0, 49}, {0, 19}, box).size(), 1U);
  EXPECT_THAT([&] { Bins::rppi({0, 19}, {0, 20}, box); }, refusal("reach pi = 20"));
  EXPECT_THAT([&] { Bins::smu({0, 1}, 2, {box.box, LineOfSight::midpoint}); },
              refusal("no observer"));
  EXPECT_THAT([] { Bins::rppi({0, 1}, {-1, 1}); }, refusal("unless it is signed"));
  EXPECT_THAT([] { Bins::r({0, 1}, {.is_signed = true}); }, refusal("no sign"));
  EXPECT_THAT([] { Bins::smu(sky::linear_edges(0, 1, 1001), 1000); }, refusal("1001000 bins"));
}

}  // namespace
}  // namespace isokern::test
