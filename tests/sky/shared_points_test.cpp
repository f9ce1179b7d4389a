// The library on catalogues that have points in common, or that do not belong together.

#include <gmock/gmock.h>

#include <cstdio>
#include <isokern/sky/estimators.hpp>
#include <isokern/sky/pair_counts.hpp>
#include <isokern/sky/samples.hpp>
#include <numbers>

#include "square.hpp"
#include "support/backends.hpp"

namespace isokern::test {
namespace {

using reference::SkyRows;

const sky::Bins bins({0, 0.3, 1, 20});

template <class Exec>
struct Library {
  Exec exec;
  Workspace<Exec> workspace;

  sky::Catalogue<Exec> sort(const SkyRows& rows) {
    const sky::Points<Exec> points{to_device(exec, rows.ra), to_device(exec, rows.dec),
                                   to_device(exec, rows.weight), to_device(exec, rows.patch)};
    return {exec, points, workspace};
  }
  sky::PairTotals total(const SkyRows& first, const SkyRows& second,
                        const sky::CountOptions& options = {}) {
    return sky::total_pairs(exec, sort(first), sort(second), bins, options, workspace);
  }
  double same_point(const SkyRows& first, const SkyRows& second) {
    return sky::same_point_separation(exec, sort(first), sort(second), workspace).between_samples;
  }
};

SkyRows weighed(SkyRows rows, int period) {
  for (std::size_t i = 0; i < rows.ra.size(); ++i) rows.weight.push_back(0.5 + double(i % period));
  return rows;
}

/// The first rows of `all` are the points of `part`, and must not be paired with them.
void expect_distinct_pairs(const sky::PairTotals& totals, const SkyRows& all, const SkyRows& part) {
  for (const int left_out : {-1, 2}) {
    reference::PairSums expected = reference::sum_pairs(all, &part, bins.edges(), left_out);
    for (std::size_t i = 0; i < part.ra.size(); ++i) {
      if (part.patch[i] == left_out) continue;
      --expected.counts[0];
      expected.weights[0] -= all.weight[i] * part.weight[i];
      expected.total_weight -= all.weight[i] * part.weight[i];
    }
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
      EXPECT_EQ(totals.count(bin, left_out), expected.counts[bin]);
      EXPECT_EQ(totals.weight(bin, left_out), expected.weights[bin]);
    }
    EXPECT_EQ(totals.total_weight(left_out), expected.total_weight);
  }
}

ISOKERN_BACKEND_SUITE(SkySamples);

TYPED_TEST(SkySamples, TheSameRowsInAnyOrderAreOneCatalogue) {
  Library<TypeParam> library;
  SkyRows rows = weighed(in_grid(Square().draw(500, 1), 2), 3);
  rows = joined(rows, {{rows.ra[0]}, {rows.dec[0]}, {1}, {rows.patch[0]}});
  const sky::PairTotals totals = library.total(rows, reversed(rows));
  const reference::PairSums expected = reference::sum_pairs(rows, nullptr, bins.edges());
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    EXPECT_EQ(totals.count(bin), expected.counts[bin]);
    EXPECT_EQ(totals.weight(bin), expected.weights[bin]);
  }
  EXPECT_EQ(totals.total_weight(), expected.total_weight);
}

TYPED_TEST(SkySamples, TheSamePositionsWithOtherWeightsAreNotPairedWithThemselves) {
  Library<TypeParam> library;
  const SkyRows rows = in_grid(Square().draw(500, 1), 2);
  const SkyRows first = weighed(rows, 3), second = weighed(rows, 5);
  sky::PairTotals totals = library.total(first, reversed(second));
  expect_distinct_pairs(totals, first, second);
  totals.include_self_pairs();
  EXPECT_EQ(totals.count(0), reference::sum_pairs(first, &second, bins.edges()).counts[0]);
}

TYPED_TEST(SkySamples, APartOfACatalogueIsFoundInItEvenIfRounded) {
  Library<TypeParam> library;
  const SkyRows all = weighed(in_grid(Square().draw(700, 1), 2), 3);
  SkyRows part = weighed(in_grid(Square().draw(200, 1), 2), 5);
  for (const double most : {1e-9, 1e-6}) {
    const double separation = library.same_point(part, all);
    ASSERT_LE(separation, most);
    sky::PairTotals totals = library.total(all, part, {0, 2, separation});
    totals += library.total(all, part, {1, 2, separation});
    expect_distinct_pairs(totals, all, part);
    for (double& ra : part.ra) ra = static_cast<float>(ra);
  }
}

TYPED_TEST(SkySamples, AFewSharedPointsAreFoundWhereverTheyLie) {
  Library<TypeParam> library;
  const SkyRows first = Square().draw(20'000, 1), second = Square().draw(20'000, 2);
  for (const int shared : {1, 7, 50}) {
    const SkyRows field = Square{.ra = 0.15 * shared, .dec = 3, .side = 0.1}.draw(shared, 3);
    EXPECT_EQ(library.same_point(joined(first, field), joined(field, second)), 1e-9) << shared;
    EXPECT_EQ(library.same_point(joined(first, field), field), 1e-9) << shared;
  }
  EXPECT_EQ(library.same_point(first, second), 0);
  EXPECT_EQ(library.same_point(first, {}), 0);
}

TYPED_TEST(SkySamples, EveryCopyIsLeftOutHoweverItWasRounded) {
  Library<TypeParam> library;
  const SkyRows rows = Square{.ra = 95, .dec = -5}.draw(400, 1);
  const auto printed = [&](const char* format, double degrees_a_unit = 1) {
    SkyRows copy = rows;
    for (auto* column : {&copy.ra, &copy.dec}) {
      for (double& angle : *column) {
        std::array<char, 32> text{};
        std::snprintf(text.data(), text.size(), format, angle / degrees_a_unit);
        angle = std::stod(text.data()) * degrees_a_unit;
      }
    }
    return copy;
  };
  const SkyRows in_radians = printed("%.5f", 180 / std::numbers::pi);
  SkyRows as_float32 = printed("%.3f"), cut_short = rows;
  for (double& ra : as_float32.ra) ra = static_cast<float>(ra);
  for (double& dec : cut_short.dec) dec = std::trunc(dec * 1000) / 1000;
  int number = 0;
  for (const SkyRows& copy : {printed("%.3f"), printed("%.6f"), printed("%g"), in_radians,
                              printed("%.1f", 1.0 / 60), as_float32, cut_short}) {
    const sky::PairTotals totals =
        library.total(rows, copy, {.same_point = library.same_point(rows, copy)});
    EXPECT_EQ(totals.shared_points(), 400) << number;
    EXPECT_EQ(totals.count(0), reference::sum_pairs(rows, &copy, bins.edges()).counts[0] - 400);
    ++number;
  }
  const double both = library.same_point(as_float32, in_radians);
  EXPECT_EQ(library.total(as_float32, in_radians, {.same_point = both}).shared_points(), 400);
}

TYPED_TEST(SkySamples, CopiesRoundedTooCoarselyForTheBinsAreRefused) {
  Library<TypeParam> library;
  // In the second, a row has two others as near as its copy.
  for (const int size : {300, 12'000}) {
    const SkyRows rows = Square().draw(size, 1), copy = rounded(rows, 0.1);
    const double same_point = library.same_point(rows, copy);
    EXPECT_GE(same_point, 0.1 / std::numbers::sqrt2) << size;
    EXPECT_THROW(library.total(rows, copy, {.same_point = same_point}), sky::Mismatch);
    EXPECT_EQ(library.same_point(Square().draw(size, 2), copy), 0);
  }
}

TYPED_TEST(SkySamples, CloseCompanionsAreDifferentPoints) {
  Library<TypeParam> library;
  const SkyRows rows = Square().draw(5000, 1);
  SkyRows companions = Square{.ra = -0.005, .dec = -0.005, .side = 0.01}.draw(5000, 2);
  for (std::size_t i = 0; i < rows.ra.size(); ++i) {
    companions.ra[i] += rows.ra[i];
    companions.dec[i] += rows.dec[i];
  }
  EXPECT_EQ(library.same_point(rows, companions), 0);
  EXPECT_EQ(library.same_point(rows, rounded(companions, 0.001)), 0);
}

TYPED_TEST(SkySamples, PositionsThatCoincideByChanceAreDifferentPoints) {
  Library<TypeParam> library;
  const Square crowded{.side = 0.02};
  EXPECT_EQ(library.same_point(crowded.draw(5000, 1), crowded.draw(3000, 2)), 0);
  const SkyRows first = Square().draw(5000, 1), second = Square().draw(3000, 2);
  for (const double step : {0.1, 0.05, 1.0 / 17, 0.01, 0.001}) {
    EXPECT_EQ(library.same_point(rounded(first, step), rounded(second, step)), 0) << step;
    EXPECT_EQ(library.same_point(first, rounded(second, step)), 0) << step;
  }
}

TYPED_TEST(SkySamples, TheEstimatorsRefuseCataloguesThatDoNotBelongTogether) {
  Library<TypeParam> library;
  const auto estimator = sky::Estimator::landy_szalay;
  const SkyRows data = in_grid(Square().draw(500, 1), 3);
  const auto with = [&](const SkyRows& randoms, const auto& use) {
    const sky::PairTotals dr = library.total(data, randoms);
    use(sky::Terms{library.total(data, data), dr, dr, library.total(randoms, randoms)});
  };
  const auto omega = [&](const sky::Terms& terms) { sky::omega(estimator, terms); };
  const auto jackknife = [&](const sky::Terms& terms) { sky::Jackknife(estimator, terms); };
  SkyRows randoms = in_grid(Square().draw(900, 2), 3);
  EXPECT_NO_THROW(with(randoms, jackknife));
  EXPECT_THAT(sky::check_samples(library.sort(data), library.sort(randoms)), testing::IsEmpty());
  EXPECT_THROW(with(in_radians(randoms), omega), sky::Mismatch);
  for (std::int32_t& patch : randoms.patch) ++patch;
  EXPECT_THROW(with(randoms, jackknife), sky::Mismatch);
}

TYPED_TEST(SkySamples, DisjointSamplesMayBeCountedInEitherOrder) {
  Library<TypeParam> library;
  const Square east{.ra = 15};
  const SkyRows d1 = Square().draw(200, 1), r1 = Square().draw(300, 2);
  const SkyRows d2 = east.draw(200, 3), r2 = east.draw(300, 4);
  const auto omega = [&](const sky::PairTotals& dd, const sky::PairTotals& rr) {
    return sky::omega(sky::Estimator::landy_szalay,
                      {dd, library.total(d1, r2), library.total(d2, r1), rr})[2];
  };
  const double expected = omega(library.total(d1, d2), library.total(r1, r2));
  EXPECT_NEAR(expected, 0, 0.05);
  EXPECT_EQ(omega(library.total(d2, d1), library.total(r1, r2)), expected);
  EXPECT_EQ(omega(library.total(d1, d2), library.total(r2, r1)), expected);
}

}  // namespace
}  // namespace isokern::test
