// The library on every backend and schedule, against the references and each other.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <isokern/core/error.hpp>
#include <random>

#include "support/knobs.hpp"
#include "validation/cases/pixel_audit.hpp"
#include "validation/generators/pixel.hpp"

namespace isokern {
namespace {

using pixel::DigiTable;
using pixel::DuplicatePolicy;
using pixel::LinkTable;
using runtime::PixelResults;
using runtime::PixelSetup;
using testing::ElementsAre;
using testing::IsEmpty;

struct Digi {
  std::uint32_t module;
  int row;
  int col;
  std::uint32_t charge = 1;
};
using Event = std::vector<Digi>;

DigiTable table_of(const std::vector<Event>& events) {
  DigiTable table;
  for (const Event& event : events) {
    for (const auto [module, row, col, charge] : event) table.add(module, row, col, charge);
    table.end_event();
  }
  return table;
}

Event block(int rows, int cols, int step = 1) {
  Event event;
  for (int k = 0; k < rows * cols; ++k) event.push_back({0, k % rows * step, k / rows * step});
  return event;
}

PixelSetup plain(DuplicatePolicy policy = DuplicatePolicy::drop_all) {
  PixelSetup setup;
  setup.modules.resize(8);
  setup.clustering.duplicates = policy;
  return setup;
}

/// The one result that all backends give, with either schedule, and by teams with tiny scratch.
PixelResults run(PixelSetup setup, const DigiTable& digis, const LinkTable* links = nullptr) {
  setup.shares_by_particle = true;
  const PixelResults first =
      runtime::pixel_chain(runtime::Backend{runtime::Space::serial}, setup)->run(digis, links);
  EXPECT_EQ(cases::audit(setup, digis, links, first), "");
  for (const runtime::Backend tuned : runtime::backends()) {
    for (const auto& [backend, knobs] :
         {std::pair{tuned, detail::TestKnobs{}}, {tuned.plain(), {}}, {tuned.plain(), {2, 1024}}}) {
      SCOPED_TRACE(testing::Message()
                   << runtime::name(backend) << ", scratch " << knobs.scratch_bytes);
      const test::Knobs turned(knobs);
      const auto chain = runtime::pixel_chain(backend, setup);
      const PixelResults mask = chain->find_duplicates(runtime::columns_of(digis))->fetch();
      EXPECT_TRUE(mask.duplicates == first.duplicates && mask.status == first.status);
      const PixelResults results = chain->run(digis, links);
      EXPECT_TRUE(results == first) << cases::audit(setup, digis, links, results);
    }
  }
  return first;
}

runtime::PixelResults::Clusters clusters(const Event& event, DuplicatePolicy policy = {}) {
  return run(plain(policy), table_of({event})).clusters;
}

TEST(PixelChain, EachPolicyResolvesARepeatedPixel) {
  const Event twice{{0, 3, 4, 22019}, {0, 3, 4, 100}};
  EXPECT_THAT(clusters(twice).charge, IsEmpty());
  EXPECT_THAT(clusters(twice, DuplicatePolicy::keep_first).charge, ElementsAre(22019));
  EXPECT_THAT(clusters(twice, DuplicatePolicy::keep_last).charge, ElementsAre(100));
  EXPECT_THAT(clusters(twice, DuplicatePolicy::sum).charge, ElementsAre(22119));
  EXPECT_THAT(clusters(twice, DuplicatePolicy::max).charge, ElementsAre(22019));
}

TEST(PixelChain, DropsEveryCopyAndCountsThem) {
  const PixelResults results = run(plain(), table_of({Event(12, {1, 5, 5})}));
  EXPECT_THAT(results.clusters.size, IsEmpty());
  EXPECT_EQ(results.duplicates.repeats[1], (pixel::Repeats{1, 12}));
  EXPECT_THAT(clusters({{0, 1, 1}, {7, 2, 2}, {7, 2, 2}}).module, ElementsAre(0));
  const Event bridge{{0, 0, 0}, {0, 2, 0}, {0, 2, 0}, {0, 2, 0}, {0, 2, 0}, {0, 1, 1}};
  EXPECT_THAT(clusters(bridge, DuplicatePolicy::keep_first).size, ElementsAre(3));
  EXPECT_THAT(clusters(bridge).size, ElementsAre(2));
}

TEST(PixelChain, HasNoCapacity) {
  EXPECT_THAT(clusters(block(80, 80)).size, ElementsAre(6400));
  EXPECT_THAT(clusters(block(160, 416)).size, ElementsAre(66560));
  EXPECT_EQ(clusters(block(71, 15, 2)).size.size(), 1065);
}

TEST(PixelChain, JoinsAScatteredModule) {
  EXPECT_THAT(clusters({{5, 10, 10}, {6, 0, 0}, {5, 10, 11}}).size, ElementsAre(2, 1));
}

TEST(PixelChain, DoesNotWrapAtAnEdge) {
  EXPECT_THAT(clusters({{0, 159, 7}, {0, 0, 8}}).size, ElementsAre(1, 1));
  EXPECT_THAT(clusters({{0, 0, 0}}).size, ElementsAre(1));
  const Event corners{{0, 0, 0}, {0, 65534, 0},     {0, 0, 65534},
                      {0, 1, 0}, {0, 65534, 65534}, {0, 65533, 65533}};
  EXPECT_THAT(clusters(corners).size, ElementsAre(2, 1, 1, 2));
}

TEST(PixelChain, SumsChargesIn64Bits) {
  EXPECT_THAT(clusters({{0, 0, 0, 65536}}).charge, ElementsAre(65536));
  const std::uint32_t most = 0xffffffff;
  EXPECT_THAT(
      clusters({{0, 0, 0, most}, {0, 0, 0, most}, {0, 0, 1, most}}, DuplicatePolicy::sum).charge,
      ElementsAre(3 * std::int64_t{most}));
}

TEST(PixelChain, KeepsEventsApartAcrossEmptyOnes) {
  PixelSetup setup = plain();
  setup.modules[7].layer = 1;
  setup.hits.emplace();
  setup.pairs = {{0, 1, 100, -1, 1, 1}};
  const auto found =
      run(setup, table_of({{}, {{2, 1, 1}}, {}, {{2, 1, 1}, {2, 1, 2}}, {}})).clusters;
  EXPECT_THAT(found.size, ElementsAre(1, 2));
  EXPECT_EQ(found.first_of(2), found.first_of(3));
  const LinkTable no_links;
  EXPECT_THAT(run(setup, table_of({}), &no_links).clusters.size, IsEmpty());
  EXPECT_THAT(run(setup, table_of({{}})).doublets.pair_offsets, ElementsAre(0, 0));
}

TEST(PixelChain, CutKeepsEqualChargeAndItsLastValueServesLaterLayers) {
  PixelSetup setup = plain();
  setup.modules[1].layer = 1;
  setup.modules[2].layer = 5;
  setup.clustering.min_charge = {10, 20};
  const Event event{{0, 0, 0, 10}, {0, 9, 9, 9}, {1, 0, 0, 19}, {2, 0, 0, 19}, {2, 9, 9, 20}};
  EXPECT_THAT(run(setup, table_of({event})).clusters.of_digi, ElementsAre(0, -1, -1, -1, 1));
}

TEST(PixelChain, ReportsTheFirstFaultAndClustersTheRest) {
  PixelSetup setup = plain();
  setup.modules[1].rows.pixels = 160;
  const PixelResults outside = run(setup, table_of({{{1, 159, 0}, {1, 160, 0}, {8, 0, 0}}}));
  EXPECT_EQ(outside.status, (pixel::Status{pixel::Fault::outside_module, 1}));
  EXPECT_THAT(outside.clusters.size, ElementsAre(1));
  const Event unknown{{pixel::invalid_module, 0, 0}, {1, 0, 0}, {8, 0, 0}, {1, 0, 1}};
  EXPECT_EQ(run(setup, table_of({unknown})).status,
            (pixel::Status{pixel::Fault::unknown_module, 2}));
}

TEST(PixelChain, RanksParticlesByDistinctPixelsThenId) {
  const std::uint64_t large = std::uint64_t{1} << 40;
  LinkTable links;
  for (const int col : {0, 1, 2, 2, 2}) links.add(0, 0, col, 9);
  for (const int col : {3, 4, 5}) links.add(0, 0, col, 4);
  for (const int col : {0, 1, 2, 3, 4}) links.add(0, 0, col, pixel::noise);
  links.add(0, 0, 6, large);
  links.end_event();
  const auto truth = run(plain(), table_of({block(1, 7)}), &links).association;
  EXPECT_THAT(truth.leaders, ElementsAre(pixel::Leaders{4, 9, 3, 3}));
  EXPECT_THAT(truth.shares,
              ElementsAre(pixel::Share{4, 0, 3}, pixel::Share{9, 0, 3}, pixel::Share{large, 0, 1}));
}

TEST(PixelChain, CountsAnyNumberOfLinksOnAPixel) {
  for (const int count : {9, 16, 17, 18, 3000}) {
    LinkTable links;
    for (int k = 0; k < count; ++k) links.add(0, 0, 0, 1 + k % (count - 1));
    links.add(0, 0, 1, 7);
    links.end_event();
    const auto truth = run(plain(), table_of({block(1, 2)}), &links).association;
    EXPECT_THAT(truth.leaders, ElementsAre(pixel::Leaders{7, 1, 2, 1}));
    EXPECT_EQ(truth.shares.size(), count - 1);
  }
}

/// Small crowded modules with every kind of repeat, fault and order.
Event random_event(std::mt19937& random, int side, bool scattered) {
  Event event;
  for (const std::uint32_t module : {3, 0, 7, 4, 1}) {
    for (auto count = random() % (random() % 2 == 0 ? 12 : 250); count > 0; --count) {
      const auto fate = random() % 400;
      event.push_back({fate < 10 ? pixel::invalid_module : (fate == 10 ? 9 : module),
                       static_cast<int>(random() % side), static_cast<int>(random() % side),
                       static_cast<std::uint32_t>(random() % 4)});
    }
  }
  if (scattered) std::ranges::shuffle(event, random);
  return event;
}

TEST(PixelChain, RandomEventsMatchAFloodFill) {
  for (int seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const int side = 4 + static_cast<int>(random() % 24);
    PixelSetup setup = plain(static_cast<DuplicatePolicy>(seed % 5));
    if (seed % 2 == 1) setup.clustering.connectivity = pixel::Connectivity::four;
    if (seed % 4 == 0) setup.clustering.min_charge = {2, 5};
    setup.hits = {static_cast<pixel::Estimator>(seed / 2 % 2), {0.5, 0, -1}};
    for (const int module : {1, 4}) {
      setup.modules[module] = {
          1, {24, 8, true, 0.1, -1, 0.01, 0.02}, {24, 6, false, 0.2, -2}, 0.03, {-3, 0.1, 5}};
    }
    setup.pairs = {{1, 0, 20'000, -9, 9, 30}};
    std::vector<Event> events;
    std::vector<std::tuple<std::uint32_t, int, int, std::uint64_t>> rows;
    LinkTable links;
    for (int event = 0; event <= seed % 4; ++event, rows.clear()) {
      events.push_back(random_event(random, side, seed % 3 == 0));
      for (const Digi& at : random_event(random, side, false)) {
        rows.emplace_back(at.module, at.row, at.col, random() % 6 << 58);
      }
      if (seed < 15) std::ranges::sort(rows);
      for (const auto& [module, row, col, particle] : rows) links.add(module, row, col, particle);
      links.end_event();
    }
    run(setup, table_of(events), &links);
  }
}

PixelSetup barrel() {
  PixelSetup setup;
  setup.modules = generators::barrel();
  setup.hits.emplace();
  setup.pairs = generators::barrel_pairs();
  return setup;
}

TEST(PixelChain, DoubletsMatchEveryPairForAnyWindow) {
  const auto events = generators::BarrelCollisions{.particles = 150, .noisy_pixels = 50}.draw(2, 5);
  PixelSetup setup = barrel();
  for (const int window : {0, 255, 256, 9000, 32'600, 32'768, 1 << 30}) {
    setup.pairs.push_back({0, 2, window, -10, 10, 20});
  }
  for (const pixel::DoubletOptions options : {pixel::DoubletOptions{}, {1000, 0}}) {
    setup.doublets = options;
    const PixelResults results = run(setup, events.digis, &events.links);
    EXPECT_TRUE(std::ranges::any_of(results.doublets.list, [&](pixel::Doublet doublet) {
      return results.hits.iphi[doublet.inner] - results.hits.iphi[doublet.outer] > 32768;
    })) << "none crosses the wrap";
  }
}

TEST(PixelChain, ABatchIsNotAffectedByTheOneBefore) {
  const auto small = generators::BarrelCollisions{.particles = 40}.draw(3, 6);
  const auto large = generators::BarrelCollisions{.particles = 400}.draw(9, 7);
  for (const runtime::Backend backend : runtime::backends()) {
    const auto chain = runtime::pixel_chain(backend, barrel());
    const PixelResults first = chain->run(small.digis, &small.links);
    const PixelResults grown = chain->run(large.digis, &large.links);
    EXPECT_EQ(cases::audit(barrel(), large.digis, &large.links, grown), "");
    EXPECT_TRUE(chain->run(small.digis, &small.links) == first);
  }
}

TEST(PixelChain, TheAuditNoticesAFaultInEachStage) {
  const auto events = generators::BarrelCollisions{.particles = 40}.draw(1, 8);
  const PixelResults right = run(barrel(), events.digis, &events.links);
  const auto audit_after = [&](void (*spoil)(PixelResults&)) {
    PixelResults results = right;
    spoil(results);
    return cases::audit(barrel(), events.digis, &events.links, results);
  };
  EXPECT_EQ(audit_after([](auto& r) { r.duplicates.keep[5] ^= 1; }), "wrong duplicates in event 0");
  EXPECT_EQ(audit_after([](auto& r) { ++r.clusters.charge[5]; }), "wrong clusters in event 0");
  EXPECT_EQ(audit_after([](auto& r) { ++r.association.leaders[5].n2; }),
            "wrong association in event 0");
  EXPECT_EQ(audit_after([](auto& r) { r.hits.z[5] += 1e-4F; }), "wrong hits in event 0");
  EXPECT_EQ(audit_after([](auto& r) { ++r.doublets.list[5].outer; }), "wrong doublets in event 0");
}

TEST(PixelChain, NamesABadArgument) {
  const auto refuses = [](const PixelSetup& setup, const DigiTable& digis, const char* words) {
    EXPECT_THAT([&] { runtime::pixel_chain(runtime::fastest(), setup)->run(digis, nullptr); },
                testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr(words)));
  };
  DigiTable digis = table_of({block(2, 2)});
  PixelSetup setup = barrel();
  setup.pairs[0].outer = 4;
  refuses(setup, digis, "names layer 4");
  setup.modules[3].cols.pitch = 0;
  refuses(setup, digis, "module 3 has columns of pitch 0");
  digis.event_offsets = {0, 3, 2, 4};
  refuses(plain(), digis, "fall from 3 to 2");
  digis.row.pop_back();
  refuses(plain(), digis, "digis.row has 3 entries, expected 4");
}

}  // namespace
}  // namespace isokern
