// `reconstruct` against the stages in turn, also where it bets on the sizes of earlier batches.

#include <isokern/core/error.hpp>

#include "pixel/track_runs.hpp"
#include "support/backends.hpp"
#include "validation/generators/pixel.hpp"
#include "validation/pixel_fetch.hpp"

namespace isokern::pixel {
namespace {

using runtime::PixelResults;

DigiTable collisions(int particles, int events = 1) {
  return generators::BarrelCollisions{.particles = particles, .noisy_pixels = particles / 4}
      .draw(events, particles)
      .digis;
}

template <class Exec>
class Reconstruct : public test::BackendTest<Exec> {
 public:
  Reconstruct() { setup.tracks.emplace(); }

  PixelResults in_turn(const DigiTable& table, Reconstruction<Exec>& out) {
    const Exec& exec = this->exec;
    Workspace<Exec> own;
    const auto digis = upload(exec, table);
    const Status status = find_clusters(exec, digis, detector, setup.clustering, out.clusters, own);
    find_hits(exec, digis, out.clusters, detector, chain_options(setup).hits, out.hits, own);
    find_doublets(exec, out.hits, setup.pairs, setup.doublets, out.doublets, own);
    if (setup.tracks) {
      const TrackOptions& options = *setup.tracks;
      connect_doublets(exec, out.hits, out.doublets, options.connections, out.connections, own);
      if (options.with_fishbone) {
        apply_fishbone(exec, out.hits, out.doublets, options.fishbone, out.connections, own);
      }
      find_ntuplets(exec, out.hits, out.doublets, out.connections, options.ntuplets, out.tracks,
                    own);
      fit_tracks(exec, out.hits, detector, options.fit, out.tracks, own);
      select_tracks(exec, out.hits, out.doublets, options.quality, out.tracks, own);
    }
    return fetch(exec, out, status);
  }

  /// With what the calls before it left in `kept`.
  PixelResults expect_the_stages_results(const DigiTable& table) {
    const Exec& exec = this->exec;
    const Status status = reconstruct(exec, upload(exec, table), detector, chain_options(setup),
                                      kept, this->workspace);
    PixelResults found = fetch(exec, kept, status);
    Reconstruction<Exec> fresh;
    const PixelResults expected = in_turn(table, fresh);
    EXPECT_EQ(found.status, expected.status);
    EXPECT_TRUE(found.duplicates == expected.duplicates && found.clusters == expected.clusters);
    EXPECT_TRUE(found.hits == expected.hits);
    EXPECT_TRUE(found.doublets == expected.doublets);
    EXPECT_TRUE(found.connections == expected.connections);
    if (!setup.tracks) found.tracks.width = 0;
    EXPECT_TRUE(found.tracks == expected.tracks);
    return found;
  }

  /// Runs `body` as a CPU does, and with bets that start from too little room for each list.
  void each_way(const std::function<void()>& body) {
    const runtime::PixelSetup first = setup;
    for (const int way : {0, 1, 2}) {
      SCOPED_TRACE(way);
      this->workspace = Workspace<Exec>(way == 2 ? Schedule::plain : Schedule::tuned);
      setup = first;
      kept = {};
      if (way > 0)
        kept.expected = {.lengths = {40, 30, 20, 10}, .cleared_bytes = 0, .bets_on_cpu = true};
      body();
    }
  }

  runtime::PixelSetup setup = cases::barrel_setup(Estimator::edge);
  Detector<Exec> detector{this->exec, setup.modules};
  Reconstruction<Exec> kept;
};
TYPED_TEST_SUITE(Reconstruct, test::Backends, test::BackendName);

TYPED_TEST(Reconstruct, EqualsTheStagesOverBatchesThatGrowAndShrink) {
  this->each_way([&] {
    for (const auto& [particles, events] :
         {std::pair{30, 1}, {31, 1}, {400, 1}, {0, 2}, {5, 3}, {1, 1}, {9, 0}, {600, 2}, {60, 4}}) {
      SCOPED_TRACE(testing::Message() << events << " events of " << particles);
      const DigiTable digis = collisions(particles, events);
      EXPECT_EQ(cases::audit(this->setup, digis, nullptr, this->expect_the_stages_results(digis)),
                "");
    }
  });
}

TYPED_TEST(Reconstruct, IsRightWithRoomForJustEnoughOrOneTooFew) {
  const DigiTable digis = collisions(100);
  const PixelResults all = this->expect_the_stages_results(digis);
  const detail::Lengths needed{std::ssize(all.hits.x), std::ssize(all.doublets.list),
                               all.connections.count, std::ssize(all.tracks.fate)};
  for (int tight = 0; tight <= detail::lists; ++tight) {
    this->kept = {};
    this->kept.expected = {.lengths = needed, .cleared_bytes = 0, .bets_on_cpu = true};
    if (tight < detail::lists) --this->kept.expected.lengths[tight];
    this->expect_the_stages_results(digis);
    for (int list = 0; list < detail::lists; ++list) {
      EXPECT_EQ(this->kept.expected.lengths[list] > needed[list], list == tight);
    }
  }
}

TYPED_TEST(Reconstruct, FollowsOptionsThatChangeBetweenCalls) {
  const DigiTable digis = collisions(150, 2);
  this->each_way([&] {
    runtime::PixelSetup& options = this->setup;
    this->expect_the_stages_results(digis);
    cases::track_options(options).with_fishbone = false;
    cases::track_options(options).ntuplets.start_layers = {1};
    this->expect_the_stages_results(digis);
    options.pairs.resize(2);
    options.clustering.min_charge = {25'000};
    options.doublets.size_cuts.enabled = true;
    options.tracks.emplace();
    this->expect_the_stages_results(digis);
    cases::track_options(options).ntuplets.max_ntuplets = 3;
    EXPECT_THAT(this->expect_the_stages_results(digis).tracks.status,
                testing::Each(EventStatus::too_many_ntuplets));
    options.tracks.reset();
    this->expect_the_stages_results(digis);
  });
}

TYPED_TEST(Reconstruct, TakesScatteredAndFaultyDigis) {
  DigiTable scattered = collisions(200);
  scattered.module.back() = scattered.module.front();
  DigiTable faulty = collisions(200);
  faulty.row[77] = 160;
  this->each_way([&] {
    this->expect_the_stages_results(scattered);
    EXPECT_EQ(this->expect_the_stages_results(faulty).status, (Status{Fault::outside_module, 77}));
    EXPECT_TRUE(this->expect_the_stages_results(collisions(200)).status.ok());
  });
}

TYPED_TEST(Reconstruct, EqualsTheStagesWithTwoThreadsATeam) {
  const test::Knobs turned({2, 1024});
  this->each_way(
      [&] { EXPECT_GT(this->expect_the_stages_results(collisions(40)).tracks.fate.size(), 40U); });
}

TYPED_TEST(Reconstruct, GoesOnAfterARefusal) {
  this->each_way([&] {
    this->setup.pairs.push_back({3, 0, 100, -1, 1, 1});
    EXPECT_THROW(this->expect_the_stages_results(collisions(50)), InvalidArgument);
    this->setup.pairs.pop_back();
    this->expect_the_stages_results(collisions(50));
  });
}

TYPED_TEST(Reconstruct, LeavesOutputsFromWhichAStageCanBeRunAgain) {
  const TypeParam& exec = this->exec;
  const DigiTable digis = collisions(300, 2);
  this->each_way([&] {
    const QualityOptions usual =
        std::exchange(cases::track_options(this->setup).quality, {.min_pt = 1});
    const PixelResults strict = this->expect_the_stages_results(digis);
    cases::track_options(this->setup).quality = usual;
    Reconstruction<TypeParam> fresh;
    const PixelResults expected = this->in_turn(digis, fresh);
    EXPECT_NE(strict.tracks.fate, expected.tracks.fate);

    Reconstruction<TypeParam>& out = this->kept;
    select_tracks(exec, out.hits, out.doublets, {}, out.tracks, this->workspace);
    EXPECT_TRUE(fetch(exec, out, {}) == expected);
    connect_doublets(exec, out.hits, out.doublets, {}, out.connections, this->workspace);
    for (const double min_cos2 : {0.5, FishboneOptions().min_cos2}) {
      apply_fishbone(exec, out.hits, out.doublets, {min_cos2}, out.connections, this->workspace);
    }
    EXPECT_TRUE(fetch(exec, out, {}) == expected);
  });
}

}  // namespace
}  // namespace isokern::pixel
