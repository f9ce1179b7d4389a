// Catalogues in space: their patches, whether they go together, and the points that they share.

#include "space_samples.hpp"

#include <gmock/gmock.h>

#include <isokern/sky/pair_counts.hpp>
#include <isokern/sky/samples.hpp>
#include <map>

#include "support/backends.hpp"

namespace isokern::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::Ge;
using testing::Gt;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Le;
using testing::ThrowsMessage;
using Exec = Kokkos::DefaultExecutionSpace;
using enum SpaceSample::Form;

constexpr sky::Space periodic{.box = std::array{100.0, 100.0, 100.0}};

template <class On>
std::vector<std::int32_t> labels(const On& exec, const sky::Patches& patches,
                                 const SpaceSample& rows) {
  return to_host(exec, sky::label_patches(exec, patches, rows.on(exec)));
}

std::vector<std::string> warnings(const SpaceSample& data, const SpaceSample& randoms,
                                  const sky::Space& space = {}) {
  const Exec exec;
  Workspace<Exec> workspace;
  return sky::check_samples(sky::Catalogue<Exec>(exec, data.on(exec), workspace),
                            sky::Catalogue<Exec>(exec, randoms.on(exec), workspace), space);
}

auto is_refused(const std::string& words) { return ThrowsMessage<sky::Mismatch>(HasSubstr(words)); }

template <class On = Exec>
sky::SamePoint same_point(const SpaceSample& first, const SpaceSample& second,
                          const sky::Space& space = {}) {
  const On exec;
  Workspace<On> workspace;
  return sky::same_point_separation(exec, sky::Catalogue<On>(exec, first.on(exec), workspace),
                                    sky::Catalogue<On>(exec, second.on(exec), workspace), workspace,
                                    space);
}

ISOKERN_BACKEND_SUITE(SpacePatches);

TYPED_TEST(SpacePatches, AreEqualAndCompactInAnyUnitAndPlace) {
  for (const auto& [unit, offset] : {std::pair(1.0, 0.0), {1e-28, 0}, {1e27, -5e28}, {1, 1e12}}) {
    const SpaceSample rows =
        cube(6400, 1).changed([u = unit, o = offset](double x) { return o + u * x; });
    const auto found =
        labels(this->exec, sky::make_patches(this->exec, rows.on(this->exec), 64), rows);
    const auto& [x, y, z] = rows.columns;
    EXPECT_EQ(found, sky::Patches(x, y, z, 64).label(x, y, z));
    std::map<int, std::vector<std::size_t>> members;
    for (std::size_t i = 0; i < found.size(); ++i) members[found[i]].push_back(i);
    ASSERT_EQ(members.size(), 64);
    double squares = 0;
    for (const auto& [patch, own] : members) {
      ASSERT_EQ(own.size(), 100);
      for (std::size_t k = 1; k < own.size(); ++k) {
        for (const auto& column : rows.columns) {
          squares += std::pow((column[own[k]] - column[own[k - 1]]) / unit, 2) / (64 * 99);
        }
      }
    }
    // Two points of a cube of that volume are 25^2 / 2 apart in the mean square; of a slab, 3,300.
    EXPECT_LT(squares, 1.4 * 25 * 25 / 2) << unit;
  }
}

TYPED_TEST(SpacePatches, OfASurveyAreOnTheSkyAndThoseOfABoxHoldItsImages) {
  const TypeParam& exec = this->exec;
  const SpaceSample randoms = survey(3000, 1, 0.4, 1.1, redshift), data = survey(500, 2);
  const sky::Patches on_sky = sky::make_patches(exec, randoms.on(exec), 12);
  const auto expected = sky::Patches(randoms.columns[0], randoms.columns[1], 12)
                            .label(data.columns[0], data.columns[1]);
  EXPECT_EQ(labels(exec, on_sky, data), expected);
  EXPECT_EQ(labels(exec, on_sky, data.cartesian()), expected);
  const sky::Patches in_space = sky::make_patches(exec, survey(3000, 3).cartesian().on(exec), 12);
  EXPECT_EQ(labels(exec, in_space, data), labels(exec, in_space, data.cartesian()));

  const SpaceSample box = cube(3000, 4).rounded(0x1p-10), other = cube(500, 5);
  const auto cut = [&](const SpaceSample& rows) {
    return sky::make_patches(exec, rows.on(exec), 8, periodic.box);
  };
  EXPECT_EQ(labels(exec, cut(box.in_other_periods(100)), other.in_other_periods(100)),
            labels(exec, cut(box), other));
}

TYPED_TEST(SpacePatches, RefuseBadRowsByTheirNumber) {
  const TypeParam& exec = this->exec;
  const auto is_invalid = [](const char* words) {
    return ThrowsMessage<InvalidArgument>(HasSubstr(words));
  };
  SpaceSample rows = cube(100, 1), far = survey(100, 2, 0.1, 0.2, redshift);
  const sky::Patches patches = sky::make_patches(exec, rows.on(exec), 4);
  rows.columns[1][7] = rows.columns[2][70] = std::nan("");
  far.columns[2][9] = -1;
  EXPECT_THAT([&] { sky::make_patches(exec, rows.on(exec), 4); }, is_invalid("point 7 is at x"));
  EXPECT_THAT([&] { labels(exec, patches, far); }, is_invalid("point 9 has redshift -1"));
  EXPECT_THAT([&] { std::ignore = patches.label(far.columns[0], far.columns[1]); },
              is_invalid("only ra and dec"));
}

TEST(SpaceSamples, WhoseDistancesAreDisjointAreRefusedEitherWayRound) {
  const std::pair<SpaceSample, SpaceSample> jobs[] = {
      {survey(2000, 1), survey(6000, 2).scaled(1000, 2)},
      {survey(2000, 1, 0, 300),
       survey(6000, 2, 0, 1).changed([](double u) { return 3e5 * std::cbrt(u); }, 2)},
      {survey(2000, 1, 0.4, 0.6, redshift), survey(6000, 2, 0.6, 0.8, redshift)},
      {survey(2000, 1, 0.01, 0.03, redshift), survey(6000, 2, 3000, 9000, redshift)},
      {survey(2000, 1).cartesian(), survey(6000, 2, 1100, 1200)}};
  for (const auto& job : jobs) {
    EXPECT_THAT([&] { warnings(job.first, job.second); },
                is_refused("do not overlap: distance is from"));
    EXPECT_THAT([&] { warnings(job.second, job.first); }, is_refused("same cut in redshift"));
  }
}

TEST(SpaceSamples, WhoseDistancesMatchInPartAreNamed) {
  const SpaceSample whole = survey(6000, 1);
  const auto names = [](const char* words) {
    return Contains(AllOf(HasSubstr(words), HasSubstr("xi takes")));
  };
  const SpaceSample slices = survey(1000, 3, 500, 700).with(survey(1000, 4, 800, 1000));
  for (const SpaceSample& part :
       {survey(2000, 2, 500, 950), survey(2000, 2).scaled(0.7, 2), slices}) {
    EXPECT_THAT(warnings(whole, part), names("of the data is outside the range of the randoms"));
    EXPECT_THAT(warnings(part, whole), names("of the randoms are outside the range of the data"));
  }
  EXPECT_THAT(warnings(survey(2000, 2, 700, 720), whole),
              names("of the randoms are outside the range"));
}

TEST(SpaceSamples, HaveAFootprintOnTheSky) {
  const SpaceSample data = survey(2000, 1), randoms = survey(6000, 2);
  EXPECT_THAT([&] { warnings(data, randoms.scaled(1 / 15.0, 0)); }, is_refused("were hours"));
  EXPECT_THAT([&] { warnings(data, randoms.scaled(-1, 1)); }, is_refused("outside them, as at RA"));
  EXPECT_THAT(
      warnings(data, randoms.scaled(0.7, 0)),
      ElementsAre(AllOf(HasSubstr("outside the footprint of the randoms"), HasSubstr("xi takes"))));
}

TEST(SpaceSamples, OfXYZAreComparedInAnyUnit) {
  for (const double unit : {1.0, 1e-25, 1e24}) {
    const SpaceSample data = cube(2000, 1).scaled(unit), randoms = cube(6000, 2).scaled(unit);
    EXPECT_THAT(warnings(data, randoms), IsEmpty());
    for (const SpaceSample& apart : {randoms.scaled(1000), randoms.scaled(-1, 1)}) {
      EXPECT_THAT([&] { warnings(data, apart); }, is_refused("do not overlap"));
      EXPECT_THAT([&] { warnings(apart, data); }, is_refused("same unit, origin and cuts"));
    }
    EXPECT_THAT(warnings(data, randoms.scaled(0.93, 1)),
                ElementsAre(HasSubstr("of the randoms, as at y")));
    EXPECT_THAT(warnings(data.scaled(0.7), randoms),
                ElementsAre(HasSubstr("of the data, as at x")));
  }
  const SpaceSample wedge =
      cube(4000, 3).where([](double x, double y, double) { return std::abs(x - y) < 40; });
  EXPECT_THAT(warnings(cube(2000, 1), wedge),
              ElementsAre(HasSubstr("outside the volume of the randoms, as at x")));
}

TEST(SpaceSamples, InABoxMayLieInAnyPeriod) {
  const SpaceSample data = cube(2000, 1), randoms = cube(6000, 2);
  EXPECT_THAT(warnings(data.changed([](double x) { return x - 350; }), randoms, periodic),
              IsEmpty());
  EXPECT_THAT(warnings(data, randoms.in_other_periods(100), periodic), IsEmpty());
  EXPECT_THAT([&] { warnings(data.scaled(1e-3), randoms, periodic); },
              is_refused("within the box"));
  EXPECT_THAT(warnings(data.scaled(0.5, 2).in_other_periods(100), randoms, periodic),
              ElementsAre(HasSubstr("as at z")));
}

TEST(SpaceSamples, ThatAreSparseClusteredThinOrDiscreteAreTaken) {
  const SpaceSample wide = cube(9000, 99).changed([](double x) { return 1.04 * x - 2; });
  for (unsigned seed = 1; seed <= 4; ++seed) {
    for (const auto& [data, randoms] : {std::pair(1, 3), {3, 20}, {20, 5000}, {5000, 100}}) {
      EXPECT_THAT(warnings(cube(data, seed), cube(randoms, seed + 9)), IsEmpty()) << data;
      EXPECT_THAT(warnings(survey(data, seed), survey(randoms, seed + 9)), IsEmpty()) << data;
    }
    EXPECT_THAT(warnings(clustered_cube(60, 50, 0.3, seed), wide), IsEmpty());
    EXPECT_THAT(warnings(clustered_cube(300, 30, 2, seed), wide, periodic), IsEmpty());
    const auto as_survey = [](const SpaceSample& rows) {
      return SpaceSample{rows.changed([](double x) { return 0.4 * x + 5; }).columns, distance};
    };
    EXPECT_THAT(warnings(as_survey(clustered_cube(200, 20, 0.1, seed)), as_survey(wide)),
                IsEmpty());
  }
  for (const double thickness : {0.0, 1e-4, 1.0}) {
    const SpaceSample data = survey(2000, 1, 1000, 1000 + thickness);
    const SpaceSample randoms = survey(6000, 2, 1000, 1000 + thickness);
    EXPECT_THAT(warnings(data.as_float32(), randoms), IsEmpty()) << thickness;
    EXPECT_THAT(warnings(data.cartesian(), randoms.cartesian().as_float32()), IsEmpty())
        << thickness;
  }
  const SpaceSample data = survey(2000, 1), randoms = survey(6000, 2);
  for (const SpaceSample& discrete :
       {randoms.rounded(20, 2), randoms.rounded(2, 0).rounded(2, 1)}) {
    EXPECT_THAT(warnings(data, discrete), IsEmpty());
    EXPECT_THAT(warnings(discrete, data), IsEmpty());
  }
  EXPECT_THAT(warnings(cube(2000, 1).scaled(0, 2), cube(6000, 2).scaled(0, 2)), IsEmpty());
  EXPECT_THAT(warnings(cube(2000, 1), cube(6000, 2).rounded(5)), IsEmpty());
}

TEST(SpaceSamples, WhosePatchesDisagreeAreRefused) {
  const auto in_cells = [](double x, double y, double z) {
    return 16 * std::floor(x / 25) + 4 * std::floor(y / 25) + std::floor(z / 25);
  };
  const auto on_sky = [&](double ra, double dec, double) {
    return 8 * std::floor(ra / 5) + std::floor(dec / 5);
  };
  const auto in_depth = [&](double ra, double dec, double far) {
    return in_cells(2.5 * ra, 2.5 * dec, far / 5 - 100);
  };
  const std::pair<SpaceSample, SpaceSample> jobs[] = {
      {cube(5000, 1).labelled(in_cells), cube(9000, 2).labelled(in_cells)},
      {survey(5000, 1).labelled(on_sky), survey(9000, 2).labelled(on_sky)},
      {survey(5000, 1).labelled(on_sky).cartesian(), survey(9000, 2).labelled(on_sky).cartesian()},
      {survey(5000, 1).labelled(in_depth), survey(9000, 2).labelled(in_depth)}};
  const std::function<int(int)> faults[] = {
      [](int patch) { return patch + 1; }, [](int patch) { return patch * 7 % 64; },
      [](int patch) { return patch == 21 || patch == 42 ? 63 - patch : patch; }};
  for (const auto& job : jobs) {
    EXPECT_THAT(warnings(job.first, job.second), IsEmpty());
    for (const auto& fault : faults) {
      SpaceSample faulty = job.second;
      for (std::int32_t& patch : faulty.patch) patch = fault(patch);
      EXPECT_THAT([&] { warnings(job.first, faulty); }, is_refused("disagree"))
          << &job - jobs << ' ' << &fault - faults;
    }
  }
  const SpaceSample images = jobs[0].first.in_other_periods(100);
  EXPECT_THAT(warnings(images, jobs[0].second, periodic), IsEmpty());
}

TEST(SpaceSamples, WhosePatchesAgreeAreTakenWhateverTheirShape) {
  const std::function<double(double, double, double)> shapes[] = {
      [](double x, double, double) { return x; },
      [](double x, double y, double z) { return std::hypot(x - 50, y - 50, z - 50) / 8; },
      [](double x, double y, double z) {
        return std::fmod(std::floor(x / 20) + std::floor(y / 20) + std::floor(z / 20), 7);
      },
      [](double x, double y, double z) { return std::fmod(1e4 * (x + y + z), 30); }};
  const auto inside = [](double x, double y, double z) {
    return std::min({x, y, z}) > 0 && std::max({x, y, z}) < 100;
  };
  const Exec exec;
  for (unsigned seed = 1; seed <= 3; ++seed) {
    SpaceSample data = clustered_cube(250, 20, seed, seed).where(inside),
                randoms = cube(8000, seed + 9);
    for (const auto& shape : shapes) {
      EXPECT_NO_THROW(warnings(data.labelled(shape), randoms.labelled(shape))) << &shape - shapes;
    }
    for (const int count : {2, 30, 500}) {
      const sky::Patches patches = sky::make_patches(exec, randoms.on(exec), count);
      for (SpaceSample* rows : {&data, &randoms}) rows->patch = labels(exec, patches, *rows);
      EXPECT_NO_THROW(warnings(data, randoms)) << count;
    }
  }
}

/// Both values of a `SamePoint` reach as far as `moved`, and at most four times that.
auto reaches(double moved) {
  const auto near = AllOf(Ge(moved), Le(4 * moved));
  return testing::FieldsAre(near, near);
}

const auto is_none = testing::FieldsAre(0, 0);

ISOKERN_BACKEND_SUITE(SpaceCopies);

TYPED_TEST(SpaceCopies, AreFoundExactOrRounded) {
  const SpaceSample all = cube(20'000, 1), part = all.first(300).with(cube(3000, 2));
  EXPECT_THAT(same_point<TypeParam>(all, part), reaches(1e-10));
  EXPECT_THAT(same_point<TypeParam>(all.first(1).with(cube(3000, 2)), all), reaches(1e-10));
  EXPECT_THAT(same_point<TypeParam>(all, part.as_float32()), reaches(std::sqrt(3) * 0x1p-18));
  for (const double step : {1e-6, 1e-3, 0.1}) {
    EXPECT_THAT(same_point<TypeParam>(all, part.rounded(step)), reaches(std::sqrt(3) * step / 2))
        << step;
  }
  EXPECT_THAT(same_point<TypeParam>(all, cube(3000, 2)), is_none);
}

TEST(SpaceCopyRules, HoldInAnyUnitPeriodOrForm) {
  const SpaceSample all = cube(20'000, 1), part = all.first(2000);
  for (const double unit : {1e-20, 1e20}) {
    EXPECT_THAT(same_point(all.scaled(unit), part.rounded(0.01).scaled(unit)),
                reaches(0.0086 * unit));
  }
  const SpaceSample cut_short = part.changed([](double x) { return std::floor(100 * x) / 100; });
  EXPECT_THAT(same_point(all, cut_short), reaches(0.0173));
  EXPECT_THAT(same_point(all, part.in_other_periods(100), periodic), reaches(3e-10));
  EXPECT_THAT(same_point(all, part.scaled(-1), periodic), is_none);

  const SpaceSample sky = survey(20'000, 3), deep = survey(20'000, 3, 0.4, 1.1, redshift);
  EXPECT_THAT(same_point(sky, sky.first(2000).cartesian()), reaches(0.9e-9));
  EXPECT_THAT(same_point(sky, sky.first(2000).cartesian().rounded(0.01)), reaches(0.0086));
  // A step in redshift is at most 2,430 Mpc/h times its size, and the farthest point is at 2,480.
  EXPECT_THAT(same_point(deep, deep.first(2000).rounded(1e-4, 2)), reaches(2430 * 0.5e-4));
  EXPECT_THAT(same_point(deep, deep.first(2000).rounded(1e-4, 0).rounded(1e-4, 1)),
              reaches(2.9e-3));
  EXPECT_THAT(same_point(deep, deep.first(2000).as_float32()), reaches(1.2e-4));
}

TEST(SpaceCopyRules, LeaveTruePairsAndChanceCoincidences) {
  for (const double sigma : {1e-4, 1e-2, 1.0}) {
    const SpaceSample groups = clustered_cube(1000, 10, sigma, 1);
    int row = 0;
    const SpaceSample even = groups.where([&](double, double, double) { return row++ % 2 == 0; });
    const SpaceSample odd = groups.where([&](double, double, double) { return row++ % 2 == 1; });
    EXPECT_THAT(same_point(even, odd), is_none) << sigma;
  }
  for (const double step : {1.0, 2.5, 1 / 3.0, 10.0}) {
    EXPECT_THAT(same_point(cube(20'000, 1).rounded(step), cube(9000, 2).rounded(step)), is_none)
        << step;
  }
  // Each catalogue has a site at most once, so only the lattice itself tells of chance.
  const auto occupied = [](unsigned seed) {
    const SpaceSample draws = cube(27'000, seed);
    SpaceSample sites;
    for (int site = 0; site < 27'000; ++site) {
      if (draws.columns[0][site] > 10) continue;
      for (int k = 0, rest = site; k < 3; ++k, rest /= 30)
        sites.columns[k].push_back(rest % 30 * 0.7);
    }
    return sites;
  };
  EXPECT_THAT(same_point(occupied(1), occupied(2)), is_none);
  // Randoms may have the directions of the data, with other distances.
  SpaceSample shuffled = survey(9000, 1);
  std::ranges::reverse(shuffled.columns[2]);
  EXPECT_THAT(same_point(survey(9000, 1), shuffled), is_none);

  const auto hosts = generators::uniform_box(5000, {}, {100, 100, 100}, 1);
  const SpaceSample transients = to_sample(generators::clusters_around(hosts, 1, 1e-3, 2));
  EXPECT_THAT(same_point(to_sample(hosts), transients), testing::FieldsAre(Gt(0), 0));
}

TEST(SpaceCopyRules, RefuseOnlyBinsThatWouldLoseTruePairs) {
  const auto require = [](const sky::Bins& bins) {
    sky::detail::require_bins_beyond_rounding(0.01, bins, "both");
  };
  for (const sky::Bins& bins :
       {sky::Bins::r({0, 0.1, 1}), sky::Bins::r({0.01, 0.011}), sky::Bins::smu({0, 1}, 100),
        sky::Bins::rppi({0.001, 0.002}, {0, 10}), sky::Bins::rppi({0, 0.001}, {0.01, 0.02})}) {
    EXPECT_NO_THROW(require(bins));
  }
  for (const sky::Bins& bins : {sky::Bins::r({0, 0.05, 1}), sky::Bins::smu({0.005, 0.02}, 10),
                                sky::Bins::rppi({0.001, 0.002}, {-1, 0, 1}, {.is_signed = true})}) {
    EXPECT_THAT([&] { require(bins); }, is_refused("give both the same digits"));
  }
}

}  // namespace
}  // namespace isokern::test
