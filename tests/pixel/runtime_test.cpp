// The runtime's ways into the chain, and through it stage by stage, against each other.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <isokern/runtime/pixel.hpp>

#include "support/refuses.hpp"
#include "validation/generators/helices.hpp"
#include "validation/generators/pixel.hpp"
#include "validation/generators/raw.hpp"

namespace isokern::runtime {
namespace {

using test::refuses;
using testing::IsEmpty;

PixelSetup to_hits() {
  PixelSetup setup;
  setup.modules = generators::barrel();
  setup.hits.emplace();
  return setup;
}

PixelSetup to_tracks(const pixel::TrackOptions& options = {}) {
  PixelSetup setup = to_hits();
  setup.pairs = generators::barrel_pairs();
  setup.tracks = options;
  return setup;
}

TrackStep step_to(TrackStage stage, const pixel::TrackOptions& options = {}) {
  return {stage, generators::barrel_pairs(), {}, options};
}

const generators::PixelEvents& collisions() {
  static const auto events = generators::BarrelCollisions{.particles = 200}.draw(3, 5);
  return events;
}

std::unique_ptr<PixelOutputs> run(Backend backend, const PixelSetup& setup) {
  return pixel_chain(backend, setup)
      ->run_columns(columns_of(collisions().digis), columns_of(collisions().links));
}

auto count_of(const PixelResults& results, pixel::Fate fate) {
  return std::ranges::count(results.tracks.fate, fate);
}

TEST(PixelRuntime, GoesStageByStageToTheWholeChainsResults) {
  for (const Backend backend : backends()) {
    const PixelResults whole = run(backend, to_tracks())->fetch();
    EXPECT_GT(count_of(whole, pixel::Fate::good), 100);
    auto outputs = run(backend, to_hits());
    EXPECT_TRUE(outputs->go_on(step_to(TrackStage::selection))->fetch() == whole);
    for (int stage = 0; stage <= static_cast<int>(TrackStage::selection); ++stage) {
      const PixelResults before = outputs->fetch();
      auto next = outputs->go_on(step_to(static_cast<TrackStage>(stage)));
      EXPECT_TRUE(outputs->fetch() == before) << stage;
      EXPECT_FALSE(next->fetch() == before) << stage;
      outputs = std::move(next);
    }
    EXPECT_TRUE(outputs->fetch() == whole);
  }
}

TEST(PixelRuntime, RunsAStageAgainWithOtherOptions) {
  pixel::TrackOptions strict, weak_field, no_fishbone;
  strict.quality.min_pt = strict.quality.triplet_min_pt = 2;
  weak_field.fit.field /= 2;
  no_fishbone.with_fishbone = false;
  for (const Backend backend : backends()) {
    const auto outputs = run(backend, to_tracks());
    const PixelResults whole = outputs->fetch();
    for (const auto& [stage, options] : {std::pair{TrackStage::selection, strict},
                                         {TrackStage::fit, weak_field},
                                         {TrackStage::connections, no_fishbone}}) {
      const auto again = outputs->go_on(step_to(stage, options));
      const auto other = again->go_on(step_to(TrackStage::selection, options));
      EXPECT_FALSE(other->fetch() == whole);
      EXPECT_TRUE(other->fetch() == run(backend, to_tracks(options))->fetch());
      const auto back = other->go_on(step_to(stage))->go_on(step_to(TrackStage::selection));
      EXPECT_TRUE(back->fetch() == whole);
    }
    const PixelResults fitted = outputs->go_on(step_to(TrackStage::fit))->fetch();
    EXPECT_EQ(count_of(fitted, pixel::Fate::unselected) + count_of(fitted, pixel::Fate::shorter),
              fitted.tracks.fate.size());
    EXPECT_THAT(outputs->go_on(step_to(TrackStage::doublets))->fetch().tracks.fate, IsEmpty());
    EXPECT_TRUE(outputs->fetch() == whole);
  }
}

TEST(PixelRuntime, LeavesOutWhatIsNotAskedFor) {
  PixelSetup setup = to_tracks();
  PixelResults expected = run(fastest(), setup)->fetch();
  setup.lists_doublets = setup.lists_connections = setup.lists_labels = false;
  const auto outputs = run(fastest(), setup);
  expected.doublets.list = {};
  expected.connections.list = {};
  expected.duplicates.keep = {};
  expected.clusters.of_digi = {};
  expected.tracks.doublets = expected.connections.offsets = {};
  EXPECT_TRUE(outputs->fetch() == expected);
  EXPECT_TRUE(outputs->go_on(step_to(TrackStage::selection))->fetch() == expected);

  PixelParts parts = PixelParts::none();
  parts.tracks = true;
  EXPECT_TRUE(outputs->fetch(parts).tracks == expected.tracks);
  EXPECT_THAT(outputs->on_host(parts).hits.x, IsEmpty());
}

TEST(PixelRuntime, BringsWhatTheChecksReadToTheHost) {
  using testing::ElementsAreArray;
  PixelSetup setup = to_tracks();
  const auto sample = generators::RawEncoder().encode(collisions().digis, setup.modules, 1);
  setup.cabling = sample.chips;
  setup.gains = sample.gains;
  for (const Backend backend : backends()) {
    const auto outputs = pixel_chain(backend, setup)->run_raw(columns_of(sample.raw), {});
    const CheckedColumns& checked = outputs->checked();
    const PixelResults results = outputs->fetch();
    // Another copy leaves them as they are.
    EXPECT_EQ(outputs->on_host().tracks.fate.size(), results.tracks.fate.size());
    EXPECT_THAT(checked.word_counts, ElementsAreArray(results.words.counts));
    EXPECT_THAT(checked.repeats, ElementsAreArray(results.duplicates.repeats));
    EXPECT_THAT(checked.event_status, ElementsAreArray(results.tracks.status));
    EXPECT_THAT(checked.fate, IsEmpty()) << "four layers make no long track";
    EXPECT_EQ(outputs->survey().barrel_layers, survey_of(setup.modules).barrel_layers);
  }
}

TEST(PixelRuntime, TakesRawWordsAsTheirDigis) {
  PixelSetup setup = to_tracks();
  const auto sample = generators::RawEncoder().encode(collisions().digis, setup.modules, 1);
  setup.cabling = sample.chips;
  setup.gains = sample.gains;
  for (const Backend backend : backends()) {
    const auto chain = pixel_chain(backend, setup);
    PixelResults results = chain->run(sample.raw, &collisions().links);
    EXPECT_EQ(results.words.kind, sample.kinds);
    EXPECT_TRUE(chain->unpack(columns_of(sample.raw))->fetch().words == results.words);
    results.words = {};
    EXPECT_TRUE(results == chain->run(sample.digis, &collisions().links));
  }
  // Without a geometry, the cabling says how many modules there are.
  PixelSetup bare;
  bare.cabling = sample.chips;
  setup.gains.reset();
  EXPECT_EQ(pixel_chain(fastest(), bare)->run(sample.raw, nullptr).clusters.charge,
            pixel_chain(fastest(), setup)->run(sample.raw, nullptr).clusters.charge);
}

TEST(PixelRuntime, TakesItsOwnHitsBack) {
  PixelSetup setup = to_tracks();
  const PixelResults whole = run(fastest(), setup)->fetch();
  const auto& hits = whole.hits;
  std::vector<std::int64_t> offsets;
  for (int event = 0; event <= whole.events; ++event) offsets.push_back(hits.first_of(event, 0));
  std::vector<std::uint64_t> particle, ids;
  for (const auto k : hits.cluster) particle.push_back(whole.association.leaders[k].particle1);
  const auto id_of = [](std::uint64_t module) { return (module << 33) + 5; };
  for (const auto module : hits.module) ids.push_back(id_of(module));
  for (std::size_t k = 0; k < setup.modules.size(); ++k) setup.module_ids.push_back(id_of(k));
  setup.measured.emplace();

  const auto matches = [](const PixelResults& results) {
    const auto truth =
        truth_of(in_place(results), nullptr, {.hit_owners = pixel::HitOwners::first});
    return pixel::match_tracks(truth, tracks_of(in_place(results)));
  };
  for (const Backend backend : backends()) {
    const PixelResults again = pixel_chain(backend, setup)
                                   ->run_hits({offsets,
                                               {},
                                               hits.x,
                                               hits.y,
                                               hits.z,
                                               std::span<const std::uint64_t>(ids),
                                               hits.sigma_x,
                                               hits.sigma_y,
                                               hits.length,
                                               hits.least_pixel,
                                               hits.r,
                                               hits.iphi,
                                               particle})
                                   ->fetch();
    EXPECT_TRUE(again.tracks == whole.tracks);
    EXPECT_TRUE(matches(again) == matches(whole));
  }
}

std::unique_ptr<PixelOutputs> run(const PixelSetup& setup, const generators::HelixEvents& events) {
  std::vector<std::uint16_t> layer;
  std::vector<float> x, y, z;
  std::vector<std::uint64_t> particle;
  for (const auto& hit : events.hits) {
    layer.push_back(hit.layer);
    x.push_back(hit.x);
    y.push_back(hit.y);
    z.push_back(hit.z);
    particle.push_back(hit.helix + 1);
  }
  HitColumns columns{events.event_offsets, layer, x, y, z};
  columns.particle = particle;
  return pixel_chain(fastest(), setup)->run_hits(columns);
}

TEST(PixelRuntime, RefusesTracksInLayersThatAreNotWhatTheDefaultSays) {
  const auto events = generators::HelixGun{.surfaces = generators::cylinders(6)}.draw(9, 1);
  PixelSetup setup;
  setup.pairs = generators::neighbouring_pairs(6);
  MeasuredOptions given;
  given.add_to(setup, {}, 6, 1);
  const auto doublets = run(setup, events);
  EXPECT_THAT([&] { return doublets->go_on({}); }, refuses("layer 4 lie on a cylinder"));
  setup.tracks.emplace();
  EXPECT_THAT([&] { return run(setup, events); }, refuses("give barrel_layers"));
  given.barrel_layers = {0, 1, 2, 3, 4, 5};
  given.add_to(setup, {}, 6, 1);
  const auto outputs = run(setup, events);
  const PixelResults results = outputs->fetch();
  EXPECT_GT(count_of(results, pixel::Fate::good), 700);
  EXPECT_THAT(outputs->checked().fate, testing::ElementsAreArray(results.tracks.fate));
  EXPECT_THAT(outputs->checked().length, testing::ElementsAreArray(results.tracks.length));
}

TEST(PixelRuntime, FindsTheParticlesOfHitsWithoutAGeometry) {
  const auto events = generators::HelixGun{.min_pt = 2, .max_eta = 1}.draw(4, 1);
  PixelSetup setup;
  setup.pairs = pixel::cms_phase1_pairs();
  setup.tracks.emplace();
  MeasuredOptions().add_to(setup, {}, 4, 1);
  const auto outputs = run(setup, events);
  const PixelResultsInPlace results = outputs->on_host();
  const pixel::Truth truth = truth_of(results, nullptr, {});
  ASSERT_EQ(truth.particles.size(), events.helices.size());
  for (const auto& seen : truth.particles) {
    EXPECT_NEAR(std::sinh(seen.eta), events.helices[seen.id - 1].cot_theta, 0.02);
  }
  pixel::TrackQuality quality;
  quality.add(truth, tracks_of(results), pixel::match_tracks(truth, tracks_of(results)));
  EXPECT_GT(quality.efficiency.all.value(), 0.95);
  EXPECT_LT(quality.fakes.all.value(), 0.02);
}

TEST(PixelRuntime, NamesWhatAStageLacks) {
  const auto chain = pixel_chain(fastest(), to_hits());
  EXPECT_THAT([&] { return chain->run(pixel::RawTable(), nullptr); }, refuses("need a cabling"));
  EXPECT_THAT([&] { return chain->run_hits({}); }, refuses("measured hits"));
  EXPECT_THAT([] { return run(fastest(), {})->go_on({}); }, refuses("need hits"));
  EXPECT_THAT([] { return run(fastest(), to_hits())->go_on({}); }, refuses("need layer pairs"));
  const PixelResults unlinked = chain->run(collisions().digis, nullptr);
  EXPECT_THAT([&] { return truth_of(in_place(unlinked), nullptr, {}); }, refuses("give links"));
  PixelSetup setup = to_tracks();
  setup.pairs.clear();
  EXPECT_THAT([&] { return pixel_chain(fastest(), setup); }, refuses("tracks need layer pairs"));
}

}  // namespace
}  // namespace isokern::runtime
