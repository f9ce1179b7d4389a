// From doublets to the fates of tracks, on every backend and schedule.

#include <isokern/core/error.hpp>
#include <map>
#include <numeric>
#include <random>

#include "pixel/track_runs.hpp"
#include "validation/generators/pixel.hpp"

namespace isokern::test {
namespace {

using generators::HelixEvents;
using generators::HelixGun;
using generators::HelixHit;
using pixel::EventStatus;
using pixel::Fate;
using runtime::PixelResults;
using runtime::PixelSetup;
using testing::ElementsAre;
using testing::IsEmpty;

HelixGun busy_gun() {
  return {.particles = 200, .min_pt = 0.3, .overlapping = 0.2, .missed = 0.05, .noise_hits = 1500};
}

/// A hit in each layer of `cylinder_setup`, along the x axis.
std::vector<HelixHit> straight_track(int layers) {
  std::vector<HelixHit> hits(layers);
  for (int k = 0; k < layers; ++k) hits[k] = hit_at(k, 3.0F * static_cast<float>(k + 1), 0, 0);
  return hits;
}

TEST(Automaton, MatchesTheReferenceOnBusyEvents) {
  for (int seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    PixelSetup setup = cases::setup_for(busy_gun());
    pixel::TrackOptions& options = cases::track_options(setup);
    options.with_fishbone = seed != 1;
    if (seed == 2) {
      options.connections = {0.7, 0.004, 0.001, 0.02, 0.05, 0.4};
      options.fishbone.min_cos2 = 0.9995;
      options.ntuplets.start_layers = {2, 0, 5};
    }
    if (seed == 3) options.quality = {2, {0.5, 0.1, 0.02, 0.003}, 4, 5, 0.03, 0.5, 0.05, 0.7};
    const PixelResults results = audited(setup, busy_gun().draw(1 + seed % 3, seed));
    for (std::size_t fate = 0; fate < pixel::fate_names.size(); ++fate) {
      const auto each = static_cast<Fate>(fate);
      EXPECT_EQ(count(results, each) > 0, each != Fate::unselected) << pixel::fate_names[fate];
    }
    EXPECT_EQ(std::ranges::count(results.connections.killed, 1) > 10, options.with_fishbone);
  }
}

TEST(Automaton, KeepsEventsApartAcrossEmptyOnes) {
  const PixelSetup setup = cylinder_setup(4);
  const PixelResults::Tracks tracks =
      audited(setup,
              batch_of({{}, straight_track(4), {}, straight_track(2), straight_track(3), {}}))
          .tracks;
  EXPECT_THAT(tracks.event_offsets, ElementsAre(0, 0, 1, 1, 1, 2, 2));
  EXPECT_THAT(tracks.length, ElementsAre(4, 3));
  EXPECT_THAT(tracks.fate, ElementsAre(Fate::good, Fate::good));
  EXPECT_THAT(audited(setup, batch_of({})).tracks.event_offsets, ElementsAre(0));
  EXPECT_THAT(audited(setup, batch_of({{}})).tracks.status, ElementsAre(EventStatus::ok));
  EXPECT_THAT(audited(setup, batch_of({straight_track(2)})).tracks.length, IsEmpty());
}

TEST(Automaton, FollowsSixHitsThroughCmsLayers) {
  std::vector<HelixHit> hits;
  for (const auto& [layer, r] :
       {std::pair{0, 2.9F}, {1, 6.8F}, {2, 10.9F}, {4, 12.5F}, {5, 14.F}, {6, 16.F}}) {
    hits.push_back(hit_at(layer, r, 0, 2.5F * r - 1));
  }
  PixelSetup setup = cases::setup_for(HelixGun());
  setup.pairs.resize(13);  // Those that skip no layer.
  const PixelResults results = audited(setup, batch_of({hits}));
  EXPECT_EQ(results.tracks.width, 6);
  EXPECT_THAT(rows_of(results, 0), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_EQ(results.tracks.fate[0], Fate::good);
  EXPECT_EQ(count(results, Fate::good), 1);
}

TEST(Automaton, FollowsTwelveHits) {
  const HelixGun gun{
      .surfaces = generators::cylinders(12), .particles = 40, .min_pt = 4, .max_eta = 1};
  PixelSetup setup = cases::setup_for(gun);
  cases::track_options(setup).connections = {
      .theta_barrel = 0.02, .max_dca_first = 3, .max_dca = 3};
  setup.doublets.max_z0 = 30;
  const PixelResults::Tracks tracks = audited(setup, gun.draw(2, 1)).tracks;
  EXPECT_EQ(tracks.width, 12);
  EXPECT_GE(std::ranges::count(tracks.length, 12), 80);
}

TEST(Automaton, LeavesOutPathsOfTooFewHits) {
  for (const int min_hits : {4, 5}) {
    PixelSetup setup = cases::setup_for(busy_gun());
    cases::track_options(setup).ntuplets.min_hits = min_hits;
    const PixelResults::Tracks tracks = audited(setup, busy_gun().draw(2, 7)).tracks;
    ASSERT_THAT(tracks.length, testing::Not(IsEmpty()));
    EXPECT_EQ(std::ranges::min(tracks.length), min_hits);
  }
}

/// So many hits in each layer, of one module and so close that every choice is a path.
std::vector<HelixHit> bundle(int layers, int across) {
  std::vector<HelixHit> hits;
  for (HelixHit hit : straight_track(layers)) {
    for (int k = 0; k < across; ++k, hit.z += 1e-4F) hits.push_back(hit);
  }
  return hits;
}

TEST(Automaton, AnEventOfTooManyPathsFailsAlone) {
  // Neither 2^32 nor 2^64 may wrap to no paths at all.
  for (const auto& [layers, across] : {std::pair{16, 4}, {32, 4}, {40, 7}}) {
    const HelixEvents events =
        batch_of({straight_track(layers), bundle(layers, across), straight_track(3)});
    const PixelSetup setup = cylinder_setup(layers);
    const PixelResults results = everywhere(setup, job_of(events));
    EXPECT_THAT(results.tracks.status,
                ElementsAre(EventStatus::ok, EventStatus::too_many_ntuplets, EventStatus::ok));
    EXPECT_THAT(results.tracks.length, ElementsAre(layers, 3));
    EXPECT_EQ(cases::audit_from_hits(setup, results, 2), "");
  }
}

TEST(Automaton, TheLimitOnPathsIsExact) {
  PixelSetup setup = cylinder_setup(5);
  const HelixEvents events = batch_of({bundle(5, 3), bundle(5, 3)});
  cases::track_options(setup).ntuplets.max_ntuplets = 243;
  EXPECT_THAT(audited(setup, events).tracks.event_offsets, ElementsAre(0, 243, 486));
  cases::track_options(setup).ntuplets.max_ntuplets = 242;
  EXPECT_THAT(audited(setup, events).tracks.event_offsets, ElementsAre(0, 0, 0));
}

TEST(Automaton, PathsThatAreTooShortCostNothing) {
  PixelSetup setup = cylinder_setup(33);
  cases::track_options(setup).ntuplets.min_hits = 33;
  const PixelResults::Tracks tracks = everywhere(setup, job_of(batch_of({bundle(32, 4)}))).tracks;
  EXPECT_THAT(tracks.status, ElementsAre(EventStatus::ok));
  EXPECT_THAT(tracks.length, IsEmpty());
}

TEST(Automaton, AStraightTripletPassesIfItsLineIsNearTheBeam) {
  const auto connections = [](int first_layer, float y) {
    std::vector<HelixHit> hits = straight_track(first_layer + 3);
    hits.erase(hits.begin(), hits.begin() + first_layer);
    for (HelixHit& hit : hits) hit.y = y;
    return audited(cylinder_setup(4), batch_of({hits})).connections.count;
  };
  EXPECT_EQ(connections(0, 0), 1);
  EXPECT_EQ(connections(0, -0.14F), 1);
  EXPECT_EQ(connections(0, 0.16F), 0);
  EXPECT_EQ(connections(1, 0.24F), 1);
  EXPECT_EQ(connections(1, -0.26F), 0);
}

TEST(Automaton, TheFishboneKillsTheLongerOfTwoInDifferentModules) {
  const auto first_hits = [](const HelixHit& second) {
    std::vector<HelixHit> hits = straight_track(3);
    hits.push_back(second);
    const PixelResults results = audited(cylinder_setup(3), batch_of({hits}));
    std::vector<std::uint32_t> rows(results.tracks.length.size());
    for (std::size_t k = 0; k < rows.size(); ++k) rows[k] = rows_of(results, k)[0];
    return rows;
  };
  EXPECT_THAT(first_hits(hit_at(0, 3.25F, 0, 0, 1)), ElementsAre(3));
  EXPECT_THAT(first_hits(hit_at(0, 2.75F, 0, 0, 1)), ElementsAre(0));
  EXPECT_THAT(first_hits(hit_at(0, 3.25F, 0, 0, 0)), ElementsAre(0, 3));
  EXPECT_THAT(first_hits(hit_at(0, 3, 0, 0, 1)), ElementsAre(0, 3)) << "neither is shorter";
}

TEST(Automaton, TheFishboneTakesHitsWithoutModulesToBeInDifferentOnes) {
  const PixelSetup setup = cylinder_setup(3);
  const PixelResults results = everywhere(setup, [](const runtime::PixelChain& chain) {
    const std::vector<std::int64_t> event_offsets{0, 4};
    const std::vector<std::uint16_t> layer{0, 0, 1, 2};
    const std::vector<float> x{3, 3.25F, 6, 9};
    const std::vector<float> zeros(4);
    return chain.run_hits({event_offsets, layer, x, zeros, zeros})->fetch();
  });
  EXPECT_EQ(cases::audit_from_hits(setup, results), "");
  EXPECT_THAT(results.connections.killed, ElementsAre(1, 0, 0));
}

TEST(Automaton, ATieGoesToTheLowerModuleAndThenPositionInAnyOrderOfRows) {
  // The fit uses four hits, so it cannot tell these fifth ones apart.
  std::vector fifth{hit_at(4, 15, 0, 0.001F, 1), hit_at(4, 15, 0, 0.002F, 1),
                    hit_at(4, 15, 0, 0, 2)};
  const auto by_z = [](const HelixHit& a, const HelixHit& b) { return a.z < b.z; };
  std::ranges::sort(fifth, by_z);
  do {
    std::vector<HelixHit> hits = straight_track(4);
    hits.insert(hits.end(), fifth.begin(), fifth.end());
    const PixelResults results = audited(cylinder_setup(5), batch_of({hits}));
    ASSERT_EQ(count(results, Fate::good), 1);
    EXPECT_EQ(count(results, Fate::shares_doublet), 2);
    const auto good =
        std::ranges::find(results.tracks.fate, Fate::good) - results.tracks.fate.begin();
    EXPECT_EQ(hits[rows_of(results, good).back()].z, 0.001F);
  } while (std::ranges::next_permutation(fifth, by_z).found);
}

/// Each track's fate and fit, by the modules and least pixels of its hits.
auto tracks_by_name(const PixelResults& results) {
  std::map<std::vector<std::uint32_t>, std::pair<Fate, pixel::TrackFit>> named;
  const PixelResults::Tracks& tracks = results.tracks;
  for (std::size_t track = 0; track < tracks.length.size(); ++track) {
    std::vector<std::uint32_t> name;
    for (std::size_t k = 0; k < tracks.length[track]; ++k) {
      const std::uint32_t hit = tracks.hits[track * tracks.width + k];
      name.insert(name.end(), {results.hits.module[hit], results.hits.least_pixel[hit]});
    }
    named[name] = {tracks.fate[track], tracks.fit[track]};
  }
  return named;
}

TEST(Automaton, ShufflingTheDigisChangesNoTrack) {
  const pixel::DigiTable digis = generators::BarrelCollisions{.particles = 900}.draw(1, 9).digis;
  for (const auto estimator : {pixel::Estimator::edge, pixel::Estimator::centroid}) {
    PixelSetup setup = cases::barrel_setup(estimator);
    setup.doublets.size_cuts.enabled = true;
    setup.tracks.emplace().fit.max_hits = 3;  // Tracks that differ in their fourth hit then tie.
    const PixelResults ordered = audited(setup, digis);
    EXPECT_GT(count(ordered, Fate::shares_doublet), 10);
    std::vector<std::size_t> order(digis.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, std::mt19937(1));
    pixel::DigiTable mixed;
    for (const std::size_t k : order)
      mixed.add(digis.module[k], digis.row[k], digis.col[k], digis.charge[k]);
    mixed.end_event();
    const PixelResults shuffled = audited(setup, mixed);
    EXPECT_NE(shuffled.tracks.hits, ordered.tracks.hits);
    EXPECT_TRUE(tracks_by_name(shuffled) == tracks_by_name(ordered));
  }
}

TEST(Automaton, TheAuditNoticesAFaultInEachStage) {
  const PixelSetup setup = cylinder_setup(4);
  const PixelResults right = audited(setup, batch_of({straight_track(4)}));
  const auto audit_after = [&](void (*spoil)(PixelResults&)) {
    PixelResults results = right;
    spoil(results);
    return cases::audit_from_hits(setup, results);
  };
  EXPECT_EQ(audit_after([](auto& r) { ++r.connections.list[0].outer; }),
            "wrong connections in event 0");
  EXPECT_EQ(audit_after([](auto& r) { r.connections.killed[1] = 1; }), "wrong fishbone in event 0");
  EXPECT_EQ(audit_after([](auto& r) { ++r.tracks.hits[2]; }), "wrong ntuplets in event 0");
  EXPECT_EQ(audit_after([](auto& r) { r.tracks.fit[0].d0 += 1e-6; }), "wrong fits in event 0");
  EXPECT_EQ(audit_after([](auto& r) { r.tracks.fit[0].cov_d0_qpt *= 1.01; }),
            "wrong fits in event 0");
  EXPECT_EQ(audit_after([](auto& r) { r.tracks.fate[0] = Fate::failed; }),
            "wrong fates in event 0");
}

TEST(Automaton, NamesABadArgument) {
  const auto refuses = [](void (*spoil)(PixelSetup&), const char* words) {
    PixelSetup setup = cylinder_setup(4);
    spoil(setup);
    EXPECT_THAT([&] { on_serial(setup, job_of(batch_of({straight_track(4)}))); },
                testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr(words)));
  };
  refuses([](auto& s) { s.pairs.push_back({3, 1, 100, -1, 1, 1}); }, "loop");
  refuses([](auto& s) { cases::track_options(s).connections.max_dca = -1; }, "max_dca");
  refuses([](auto& s) { cases::track_options(s).ntuplets.min_hits = 2; }, "min_hits");
  refuses([](auto& s) { cases::track_options(s).ntuplets.start_layers = {4}; }, "layer");
  refuses([](auto& s) { cases::track_options(s).fit.max_hits = 2; }, "max_hits");
  refuses([](auto& s) { cases::track_options(s).fit.max_hits = 2; }, "max_hits");
  refuses([](auto& s) { cases::track_options(s).fit.field = std::nan(""); }, "field");
}

}  // namespace
}  // namespace isokern::test
