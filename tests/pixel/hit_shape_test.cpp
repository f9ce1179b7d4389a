// What a hit takes from the shape of its cluster, and the cuts on it.

#include <cmath>
#include <random>

#include "pixel/track_runs.hpp"
#include "validation/generators/dice.hpp"
#include "validation/generators/pixel.hpp"

namespace isokern::test {
namespace {

using runtime::PixelResults;
using runtime::PixelSetup;
using testing::ElementsAre;

/// One module with CMS's chips and an error for each shape, and a plain one with no errors.
PixelSetup two_modules() {
  PixelSetup setup;
  setup.modules.resize(2);
  for (pixel::Module& sensor : setup.modules) {
    sensor.rows = {160, 80, true, 0.01, -0.81};
    sensor.cols = {416, 52, false, 0.015, -3.24};
    sensor.thickness = 0.0285;
    sensor.centre = {10, 0, 5};
  }
  setup.modules[0].row_errors = {1, 2, 3, 4};
  setup.modules[0].col_errors = {5, 6, 7, 8};
  setup.hits.emplace();
  return setup;
}

struct Pixel {
  std::uint16_t row;
  std::uint16_t col;
  std::uint32_t charge = 100;
};

PixelResults::Hits hit_of(const std::vector<Pixel>& pixels, std::uint32_t module = 0) {
  pixel::DigiTable digis;
  for (const auto [row, col, charge] : pixels) digis.add(module, row, col, charge);
  digis.end_event();
  return audited(two_modules(), digis).hits;
}

TEST(HitShape, ChoosesTheErrorOfEachAxis) {
  const auto errors = [](const std::vector<Pixel>& pixels, std::uint32_t module = 0) {
    const PixelResults::Hits hits = hit_of(pixels, module);
    return std::vector{hits.sigma_x.at(0), hits.sigma_y.at(0)};
  };
  EXPECT_THAT(errors({{5, 5}, {6, 5}}), ElementsAre(1, 6));
  EXPECT_THAT(errors({{5, 51}, {5, 52}}), ElementsAre(2, 5));
  EXPECT_THAT(errors({{79, 52}}), ElementsAre(3, 7));
  EXPECT_THAT(errors({{0, 414}, {1, 415}}), ElementsAre(4, 8));
  EXPECT_THAT(errors({{159, 0}}), ElementsAre(4, 8));
  const float root12 = std::sqrt(12.0F);
  EXPECT_THAT(errors({{0, 52}}, 1),
              ElementsAre(testing::FloatEq(0.01F / root12), testing::FloatEq(0.03F / root12)));
}

TEST(HitShape, MeasuresTheLengthInEighthsOfAPixel) {
  EXPECT_THAT(hit_of({{5, 5}}).length, ElementsAre(8));
  EXPECT_THAT(hit_of({{5, 51}}).length, ElementsAre(16));
  EXPECT_THAT(hit_of({{5, 50}, {5, 51}, {5, 52}, {5, 53}}).length, ElementsAre(48));
  EXPECT_THAT(hit_of({{5, 5, 300}, {5, 6, 100}}).length, ElementsAre(12));
  EXPECT_THAT(hit_of({{5, 5, 299}, {5, 6, 100}}).length, ElementsAre(13));
  EXPECT_THAT(hit_of({{5, 5, 0}, {5, 6, 0}}).length, ElementsAre(16));
  EXPECT_THAT(hit_of({{5, 0}, {5, 1}}).length, ElementsAre(-24));
  std::vector<Pixel> line;
  for (std::uint16_t col = 100; col < 300; ++col) line.push_back({5, col});
  EXPECT_THAT(hit_of(line).length, ElementsAre(1023));
}

TEST(HitShape, IsNamedByItsLeastPixelAndNotByItsBox) {
  EXPECT_THAT(hit_of({{7, 3}, {6, 4}, {5, 5}, {5, 6}}).least_pixel, ElementsAre(5 * 65536 + 5));
}

TEST(HitShape, MatchesTheReferenceUnderEachEstimatorAndPolicy) {
  for (int seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    PixelSetup setup = two_modules();
    setup.clustering.duplicates = static_cast<pixel::DuplicatePolicy>(seed % 5);
    setup.hits = {.estimator = static_cast<pixel::Estimator>(seed % 2)};
    pixel::DigiTable digis;
    for (int k = 0; k < 1800; ++k) {
      // Crowds at the edges of the module and of its chips.
      digis.add(random() % 2, random() % 3 * 74 + random() % 12,
                std::array{0, 46, 404}[random() % 3] + random() % 12, random() % 5 * 1000);
      if (k % 600 == 599) digis.end_event();
    }
    EXPECT_GT(audited(setup, digis).hits.length.size(), 100U);
  }
}

TEST(SizeCuts, EachBoundIsInclusive) {
  const auto passes = [](generators::HelixHit inner, int inner_length, generators::HelixHit outer,
                         int outer_length) {
    inner.length = static_cast<std::int16_t>(inner_length);
    outer.length = static_cast<std::int16_t>(outer_length);
    PixelSetup setup = cases::setup_for(generators::HelixGun());
    setup.pairs = {{inner.layer, outer.layer, 100, -99, 99, 99}};
    setup.doublets = {.max_z0 = 999, .size_cuts = {.enabled = true}};
    return audited(setup, batch_of({{inner, outer}})).doublets.list.size() == 1;
  };
  const auto first = hit_at(0, 3, 0, 14);
  const auto second = hit_at(1, 7, 0, 24);
  const auto third = hit_at(2, 11, 0, 26);
  const auto disc = hit_at(4, 11, 0, 34);  // At a slope of 2.5, which implies 38.
  EXPECT_TRUE(passes(first, 10, second, 38));
  EXPECT_FALSE(passes(first, 10, second, 39));
  EXPECT_TRUE(passes(second, 30, third, 10));
  EXPECT_FALSE(passes(second, 31, third, 10));
  EXPECT_TRUE(passes(first, -10, second, 99));
  EXPECT_TRUE(passes(first, 99, second, 0));
  EXPECT_TRUE(passes(first, 36, disc, 0));
  EXPECT_FALSE(passes(first, 35, disc, 0));
  EXPECT_TRUE(passes(second, 28, disc, 0));
  EXPECT_FALSE(passes(second, 27, disc, 0));
  EXPECT_TRUE(passes(first, 58, disc, 0));
  EXPECT_FALSE(passes(first, 59, disc, 0));
  EXPECT_TRUE(passes(disc, 8, hit_at(5, 13, 0, 40), 500));
}

/// Each event is two hits that lie on a cut but for their rounding, so float32 cannot tell the
/// side.
TEST(SizeCuts, DoubletsAtTheCutsAreDecidedInFloat64) {
  constexpr int count = 1000;
  for (const double unit : {1.0, 1e-21, 1e13}) {
    generators::Dice dice{1, 0};
    std::vector<std::vector<generators::HelixHit>> events;
    for (int k = 0; k < count; ++k) {
      // On the cut in z0, or at the slope that implies a length of 40.5.
      const double z0 = k % 2 == 0 ? 12 : dice.uniform();
      const double slope = k % 2 == 0 ? dice.uniform() : 40.5 / 15.2;
      const auto hit = [&](int layer, double r) {
        return hit_at(layer, static_cast<float>(r * unit), 0,
                      static_cast<float>((z0 + slope * r) * unit));
      };
      events.push_back({hit(2, 10 + dice.uniform()), hit(4, 14 + dice.uniform())});
      events.back()[0].length = 20;
    }
    PixelSetup setup = cases::setup_for(generators::HelixGun());
    setup.tracks.reset();
    setup.pairs = {{2, 4, 100, 0, 99 * unit, 9 * unit}};
    setup.doublets = {12 * unit, 0, {.enabled = true}};
    const generators::HelixEvents batch = batch_of(events);
    const auto found = static_cast<double>(everywhere(setup, job_of(batch)).doublets.list.size());
    EXPECT_NEAR(found / count, 0.5, 0.1) << unit;
  }
}

TEST(SizeCuts, MatchTheReferenceWithAnyBounds) {
  const generators::HelixGun gun{.particles = 300, .overlapping = 0.3, .noise_hits = 600};
  const generators::HelixEvents events = gun.draw(2, 1);
  PixelSetup setup = cases::setup_for(gun);
  setup.tracks.reset();
  std::vector<std::size_t> counts;
  for (const pixel::SizeCuts cuts : {pixel::SizeCuts{},
                                     {.enabled = true, .exempt_inner_ladders = true},
                                     {.enabled = true},
                                     {true, 9, 6, 50, 40, 7, 14.5}}) {
    setup.doublets.size_cuts = cuts;
    counts.push_back(audited(setup, events).doublets.list.size());
  }
  EXPECT_EQ(std::ranges::adjacent_find(counts, std::less_equal()), counts.end())
      << "each cuts more";
}

}  // namespace
}  // namespace isokern::test
