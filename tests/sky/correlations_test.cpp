#include <gmock/gmock.h>

#include <numbers>
#include <numeric>

#include "recount.hpp"

namespace isokern::test {
namespace {

using sky::Bins;
using sky::Term;
using testing::ElementsAre;
using testing::HasSubstr;

auto near(const std::vector<double>& values, double tolerance = 1e-10) {
  return testing::Pointwise(testing::DoubleNear(tolerance), values);
}

constexpr sky::Space with_sign{.is_signed = true};
constexpr sky::Space from_first{.line_of_sight = sky::LineOfSight::first};

class SkyCorrelations : public testing::Test {
 protected:
  [[nodiscard]] sky::Counts counts(const Bins& bins) const {
    return correlate({{d1.rows(), r1.rows()}}, bins).counts;
  }

  Cloud d1 = Cloud::draw(120, 1), r1 = Cloud::draw(260, 2);
  Cloud d2 = Cloud::draw(140, 3), r2 = Cloud::draw(230, 4);
};

TEST_F(SkyCorrelations, EqualRecountsInEveryModeWithEachPatchLeftOut) {
  const std::vector<double> edges{10, 30, 60};
  for (const Bins& bins :
       {Bins::r(edges), Bins::smu(edges, 3), Bins::smu(edges, 4, with_sign),
        Bins::smu(edges, 3, from_first), Bins::smu(edges, 4, {{}, sky::LineOfSight::first, true}),
        Bins::rppi(edges, {0, 10, 40}), Bins::rppi(edges, {-30, -5, 5, 30}, with_sign),
        Bins::rppi(edges, {-10, 0, 40}, with_sign)}) {
    for (const bool crossed : {false, true}) {
      runtime::CorrelationJob job{{d1.rows(), r1.rows()}};
      if (crossed) job.second = {d2.rows(), r2.rows()};
      const sky::Statistic xi = correlate(job, bins).counts.xi();
      const auto expected = [&](Without without) {
        return landy_szalay(d1, r1, crossed ? d2 : d1, crossed ? r2 : r1, bins, without);
      };
      EXPECT_THAT(xi.values, near(expected({})));
      ASSERT_THAT(xi.patches, ElementsAre("0", "1", "2", "3"));
      for (int patch = 0; patch < 4; ++patch) {
        EXPECT_THAT(sample(xi, patch), near(expected(Without::matched(patch, 4))));
      }
    }
  }
}

TEST_F(SkyCorrelations, MultipolesAndTheirErrorsAreThoseOfProjectedRecounts) {
  const std::vector<std::function<double(double)>> primitives{
      [](double mu) { return mu; }, [](double mu) { return mu * mu / 2; },
      [](double mu) { return (std::pow(mu, 3) - mu) / 2; },
      [](double mu) { return (5 * std::pow(mu, 4) - 6 * mu * mu) / 8; },
      [](double mu) { return (7 * std::pow(mu, 5) - 10 * std::pow(mu, 3) + 3 * mu) / 8; }};
  for (const bool is_signed : {false, true}) {
    const sky::Space space{.is_signed = is_signed};
    const Bins wide = Bins::smu({10, 30, 50}, 6, space);
    const std::vector<int> orders = is_signed ? std::vector{3, 0, 1, 2, 4} : std::vector{0, 2, 4};
    const auto expected = [&](Without without) {
      const std::vector<double> xi = landy_szalay(d1, r1, d2, r2, wide, without);
      std::vector<double> poles;
      for (const int l : orders) {
        for (int row = 0; row < 2; ++row) {
          double& pole = poles.emplace_back();
          for (int k = 0; k < 6; ++k) {
            const auto mu = [&](int edge) { return is_signed ? edge / 3.0 - 1 : edge / 6.0; };
            pole += (2 * l + 1) * xi[6 * row + k] *
                    (primitives[l](mu(k + 1)) - primitives[l](mu(k))) / (is_signed ? 2 : 1);
          }
        }
      }
      return poles;
    };
    const runtime::CorrelationJob job{{d1.rows(), r1.rows()}, {{d2.rows(), r2.rows()}}};
    const sky::Counts found =
        correlate(job, Bins::smu({10, 20, 30, 40, 50}, 18, space)).counts.rebinned(2, 3);
    EXPECT_EQ(found.bins(), wide);
    const sky::Statistic poles = is_signed ? found.multipoles(orders) : found.multipoles();
    EXPECT_THAT(poles.values, near(expected({})));

    std::vector<std::vector<double>> samples;
    samples.reserve(4);
    for (int patch = 0; patch < 4; ++patch) samples.push_back(expected(Without::matched(patch, 4)));
    // The covariance from differences of samples, which needs no mean.
    const std::size_t size = poles.values.size();
    std::vector<double> covariance(size * size);
    for (std::size_t k = 0; k < covariance.size(); ++k) {
      for (const auto& a : samples) {
        for (const auto& b : samples) {
          covariance[k] += (a[k / size] - b[k / size]) * (a[k % size] - b[k % size]) * 3 / 32;
        }
      }
    }
    EXPECT_THAT(poles.covariance(), near(covariance));
    EXPECT_NEAR(poles.errors().back(), std::sqrt(covariance.back()), 1e-10);
  }
}

TEST_F(SkyCorrelations, WpIsTheSameIntegralFoldedOrSigned) {
  const Bins folded = Bins::rppi({5, 25, 50}, {0, 10, 30});
  const std::vector<double> xi = landy_szalay(d1, r1, d1, r1, folded);
  for (const Bins& bins : {folded, Bins::rppi({5, 25, 50}, {-30, -10, 0, 10, 30}, with_sign)}) {
    EXPECT_THAT(counts(bins).wp().values, near({20 * xi[0] + 40 * xi[1], 20 * xi[2] + 40 * xi[3]}));
    EXPECT_THAT(counts(bins).wp(10).values, near({20 * xi[0], 20 * xi[2]}));
    EXPECT_THAT(refusal([&] { (void)counts(bins).wp(15); }), HasSubstr("edge"));
  }
  const sky::Counts uneven = counts(Bins::rppi({5, 25, 50}, {-10, 0, 10, 30}, with_sign));
  EXPECT_THAT(refusal([&] { (void)uneven.wp(); }), HasSubstr("both -30 and 30"));
  EXPECT_THAT(uneven.wp(10).values, near({20 * xi[0], 20 * xi[2]}));
}

TEST_F(SkyCorrelations, AnEmptyCellOfRandomsLeavesItsRowUndefined) {
  const sky::Counts found = counts(Bins::smu({0, 3, 60}, 20));
  const auto& rr = found.pairs(Term::rr).counts;
  ASSERT_THAT(std::vector(rr.begin(), rr.begin() + 20),
              testing::AllOf(testing::Contains(0), testing::Contains(testing::Gt(0))));
  const auto finite = testing::Not(testing::IsNan());
  EXPECT_THAT(found.multipoles({0, 2}).values,
              ElementsAre(testing::IsNan(), finite, testing::IsNan(), finite));
  EXPECT_THAT(found.rebinned(1, 20).multipoles({0}).values, testing::Each(finite));
}

TEST_F(SkyCorrelations, RefuseWhatTheBinsCannotGive) {
  const sky::Counts found = counts(Bins::smu({10, 20, 30, 40}, 4));
  EXPECT_THAT(refusal([&] { (void)found.rebinned(2); }), HasSubstr("3 bins of s"));
  EXPECT_THAT(refusal([&] { (void)found.rebinned(1, 3); }), HasSubstr("4 bins of mu"));
  EXPECT_THAT(refusal([&] { (void)found.rebinned(0); }), HasSubstr("rebinned by 0"));
  EXPECT_THAT(refusal([&] { (void)found.multipoles({1}); }), HasSubstr("signed"));
  EXPECT_THAT(refusal([&] { (void)found.multipoles({-2}); }), HasSubstr("order is -2"));
  EXPECT_THAT(refusal([&] { (void)found.wp(); }), HasSubstr("rp and pi"));
  EXPECT_THAT(refusal([&] { (void)found.mean_separations(); }), HasSubstr("mean_separation"));
  EXPECT_THAT(refusal([&] { (void)correlate({{d1.rows()}}, found.bins()).counts.xi(); }),
              HasSubstr("needs randoms"));
  EXPECT_THAT(refusal([&] {
                correlate({.first = {d1.rows()}, .options = {.self_pairs = true}}, found.bins());
              }),
              HasSubstr("bins of angle"));
}

TEST_F(SkyCorrelations, MeanSeparationsAreOfTheDataInBinsAndInRows) {
  const runtime::CorrelationJob job{.first = {d1.rows(), r1.rows()},
                                    .options = {.mean_separation = true}};
  const sky::Counts found = correlate(job, Bins::rppi({5, 15, 25, 35, 45}, {0, 9, 30})).counts;
  EXPECT_TRUE(found.pairs(Term::rr).separation_sums.empty());
  const auto means = [&](const Bins& bins) {
    Recount dd(d1, d1, bins);
    for (std::size_t k = 0; k < bins.size(); ++k) dd.separations[k] /= dd.weights[k];
    return dd.separations;
  };
  EXPECT_THAT(found.mean_separations(), near(means(found.bins()), 1e-7));
  EXPECT_THAT(found.rebinned(2).mean_row_separations(),
              near(means(Bins::rppi({5, 25, 45}, {0, 30})), 1e-7));
}

TEST_F(SkyCorrelations, AnalyticPairsAreThoseOfUniformPoints) {
  const Cloud a = Cloud::draw(3000, 5).unlabelled(), b = Cloud::draw(2000, 6).unlabelled();
  const sky::Space box{.box = {{100, 100, 100}}}, signed_box{.box = box.box, .is_signed = true};
  const std::vector<double> edges{10, 20, 28};
  for (const Bins& bins :
       {Bins::r(edges, box), Bins::smu(edges, 2, box), Bins::smu(edges, 3, signed_box),
        Bins::rppi(edges, {0, 8, 30}, box), Bins::rppi(edges, {-9, 3, 30}, signed_box)}) {
    for (const auto& second : {std::optional<runtime::SkySample>(), {{b.rows()}}}) {
      // Each bin has over 50,000 pairs, whose noise is under 0.5%.
      EXPECT_THAT(correlate({{a.rows()}, second}, bins).counts.xi().values,
                  testing::Each(testing::DoubleNear(0, 0.02)));
    }
  }
  const Cloud three{{0, 1, 2}, {0, 0, 0}, {0, 0, 0}, {1, 2, 3}, {}};
  const Bins shell = Bins::r({0.5, 1.5}, {.box = {{4, 5, 10}}});
  const double rr = 11 * (4 * std::numbers::pi / 3 * 3.25) / 200;
  const sky::Counts found = correlate({{three.rows()}}, shell).counts;
  EXPECT_THAT(found.pairs(Term::rr).weights, near({rr}, 1e-15));
  EXPECT_THAT(found.xi().values, near({8 / rr - 1}, 1e-14));

  for (const auto& job :
       {runtime::CorrelationJob{{d1.rows()}},
        runtime::CorrelationJob{.first = {a.rows()}, .options = {.jackknife = 8}}}) {
    EXPECT_THAT(refusal([&] { correlate(job, Bins::r(edges, box)); }),
                HasSubstr("needs randoms, in a box too"));
  }
}

TEST_F(SkyCorrelations, CapsAreWeighedByTheirDataWhateverTheDensityOfTheirRandoms) {
  const Bins bins = Bins::smu({10, 30, 60}, 2, with_sign);
  const Cloud south = Cloud::draw(200, 7, -400), sparse = Cloud::draw(90, 8, -400);
  const sky::Counts north = counts(bins);
  const sky::Counts both = north + correlate({{south.rows(), sparse.rows()}}, bins).counts;
  // Each cap's xi counts by the data pairs that it would have if unclustered.
  const auto expected = [&](Without in_north, Without in_south) {
    std::vector<double> sums(bins.size()), weights(bins.size());
    for (const auto& [data, randoms, without] :
         {std::tuple(&std::as_const(d1), &std::as_const(r1), in_north),
          std::tuple(&south, &sparse, in_south)}) {
      const auto xi = landy_szalay(*data, *randoms, *data, *randoms, bins, without);
      const Recount dd(*data, *data, bins, without), rr(*randoms, *randoms, bins, without);
      for (std::size_t k = 0; k < bins.size(); ++k) {
        sums[k] += dd.norm * rr.share(k) * xi[k];
        weights[k] += dd.norm * rr.share(k);
      }
    }
    for (std::size_t k = 0; k < bins.size(); ++k) sums[k] /= weights[k];
    return sums;
  };
  const sky::Statistic xi = both.xi();
  EXPECT_THAT(xi.values, near(expected({}, {})));
  ASSERT_THAT(xi.patches, ElementsAre("0/0", "0/1", "0/2", "0/3", "1/0", "1/1", "1/2", "1/3"));
  EXPECT_THAT(sample(xi, 1), near(expected(Without::matched(1, 8), {})));
  EXPECT_THAT(sample(xi, 6), near(expected({}, Without::matched(2, 8))));
  const auto total = [&](Term term) { return both.pairs(term).weights[0]; };
  EXPECT_NEAR((total(Term::dd) - total(Term::dr) - total(Term::rd)) / total(Term::rr) + 1,
              xi.values[0], 1e-12);

  EXPECT_THAT(refusal([&] { (void)(both + north); }), HasSubstr("same data"));
  EXPECT_THAT(refusal([&] { (void)(both + north.rebinned(2)); }), HasSubstr("same bins"));
  EXPECT_THAT(refusal([&] { (void)(north + correlate({{south.rows()}}, bins).counts); }),
              HasSubstr("with DR"));
}

TEST_F(SkyCorrelations, AJointCovarianceHasEachStatisticsOwnAndTheirCrossTerms) {
  const sky::Statistic first = counts(Bins::r({10, 30, 60})).xi();
  const sky::Statistic second = counts(Bins::rppi({5, 25}, {0, 30})).wp();
  const std::vector<double> matrix = sky::joint(std::array{first, second}).covariance();
  EXPECT_EQ(matrix[1], first.covariance()[1]);
  EXPECT_EQ(matrix[8], second.covariance()[0]);
  double products = 0, firsts = 0, seconds = 0;
  for (int k = 0; k < 4; ++k) {
    products += sample(first, k)[0] * sample(second, k)[0];
    firsts += sample(first, k)[0];
    seconds += sample(second, k)[0];
  }
  EXPECT_NEAR(matrix[2], 0.75 * (products - firsts * seconds / 4), 1e-12);

  const auto cut = [&](const Cloud& data, const Cloud& randoms, int patches) {
    const Cloud d = data.unlabelled(), r = randoms.unlabelled();
    return correlate({.first = {d.rows(), r.rows()}, .options = {.jackknife = patches}},
                     Bins::r({10, 30}))
        .counts.xi();
  };
  EXPECT_EQ(sky::joint(std::array{cut(d1, r1, 4), cut(d2, r1, 4)}).errors().size(), 2);
  EXPECT_THAT(refusal([&] { sky::joint(std::array{cut(d1, r1, 4), cut(d1, r2, 4)}); }),
              HasSubstr("different randoms"));
  EXPECT_THAT(refusal([&] { sky::joint(std::array{first, cut(d1, r1, 5)}); }),
              HasSubstr("has 4 and another 5"));
}

TEST_F(SkyCorrelations, FilesOfRandomsAreJoinedOrSplit) {
  const Bins bins = Bins::smu({10, 30, 60}, 2, with_sign);
  Cloud all = r1 + r2;
  runtime::CorrelationJob job{{d1.rows(), r1.rows(), {r2.rows()}}};
  EXPECT_THAT(correlate(job, bins).counts.xi().values, near(landy_szalay(d1, all, d1, all, bins)));

  job.options.split_randoms = true;
  const auto expected = [&](Without without) {
    const Recount dd(d1, d1, bins, without), dr(d1, all, bins, without), rd(all, d1, bins, without);
    const Recount one(r1, r1, bins, without), two(r2, r2, bins, without);
    std::vector<double> xi;
    for (std::size_t k = 0; k < bins.size(); ++k) {
      const double rr = (one.weights[k] + two.weights[k]) / (one.norm + two.norm);
      xi.push_back((dd.share(k) - dr.share(k) - rd.share(k)) / rr + 1);
    }
    return xi;
  };
  // One file lacks a patch.
  r1.patch[0] = 4;
  all = r1 + r2;
  const sky::Statistic xi = correlate(job, bins).counts.xi();
  EXPECT_THAT(xi.values, near(expected({})));
  for (int patch = 0; patch < 5; ++patch) {
    EXPECT_THAT(sample(xi, patch), near(expected(Without::matched(patch, 5))));
  }

  for (std::size_t i = 0; i < r2.x.size(); ++i) r2.weight[i] *= r2.patch[i] == 1 ? 0 : 1;
  EXPECT_THAT(refusal([&] { correlate(job, bins); }), HasSubstr("outside file 2 of the randoms"));
  const Cloud other_cap = Cloud::draw(200, 9, -400);
  job.first.more_randoms = {other_cap.rows()};
  EXPECT_THAT(refusal([&] { correlate(job, bins); }), HasSubstr("whole footprint"));
}

TEST_F(SkyCorrelations, PatchesAreCutFromAllSplitRandoms) {
  const Cloud data = d1.unlabelled(), one = r1.unlabelled(), two = r2.unlabelled(), all = one + two;
  const auto patches = [](const runtime::SkySample& first) {
    return correlate({.first = first, .options = {.jackknife = 7, .split_randoms = true}},
                     Bins::r({10, 30}))
        .patches;
  };
  const auto split = patches({data.rows(), one.rows(), {two.rows()}});
  EXPECT_EQ(split, patches({data.rows(), all.rows()}));
  EXPECT_EQ(std::ranges::count(split.at(1), 3), 70);
}

TEST_F(SkyCorrelations, DavisPeeblesNeedsOnlyTheSecondSamplesRandoms) {
  const Bins bins = Bins::rppi({5, 25, 50}, {-30, 0, 30}, with_sign);
  runtime::CorrelationJob job{{d1.rows()}, {{d2.rows(), r2.rows()}}};
  EXPECT_THAT(refusal([&] { correlate(job, bins); }), HasSubstr("davis-peebles"));
  job.options.estimator = sky::Estimator::davis_peebles;
  const sky::Counts found = correlate(job, bins).counts;
  EXPECT_FALSE(found.has(Term::rd) || found.has(Term::rr));
  const auto expected = [&](Without without) {
    const Recount dd(d1, d2, bins, without), dr(d1, r2, bins, without);
    std::vector<double> xi(bins.size());
    for (std::size_t k = 0; k < xi.size(); ++k) xi[k] = dd.share(k) / dr.share(k) - 1;
    return xi;
  };
  EXPECT_THAT(found.xi().values, near(expected({})));
  EXPECT_THAT(sample(found.xi(), 2), near(expected(Without::matched(2, 4))));
  EXPECT_THAT(refusal([&] { (void)found.with(sky::Estimator::natural, {}); }),
              HasSubstr("davis-peebles"));
}

TEST_F(SkyCorrelations, PatchesMayHaveAnyLabels) {
  const Bins bins = Bins::r({10, 30, 60});
  const sky::Statistic plain = counts(bins).xi();
  runtime::CorrelationJob job{.first = {d1.rows(), r1.rows()}, .patch_names = {"a", "b", "c", "d"}};
  EXPECT_THAT(correlate(job, bins).counts.patches(), ElementsAre("a", "b", "c", "d"));
  job.patch_names.pop_back();
  EXPECT_THAT(refusal([&] { correlate(job, bins); }), HasSubstr("3 names"));

  for (Cloud* cloud : {&d1, &r1}) {
    for (auto& patch : cloud->patch) patch = std::array{INT32_MIN, -1, 49151, INT32_MAX}[patch];
  }
  EXPECT_EQ(counts(bins).xi().samples, plain.samples);
  EXPECT_THAT(counts(bins).patches(), ElementsAre("-2147483648", "-1", "49151", "2147483647"));

  r1 = Cloud::draw(5000, 1);
  std::iota(r1.patch.begin(), r1.patch.end(), 0);
  EXPECT_THAT(refusal([&] { (void)counts(bins); }), HasSubstr("limit of 4096"));
}

}  // namespace
}  // namespace isokern::test
