#include "validation/generators/pixel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <isokern/runtime/detail/stopwatch.hpp>
#include <map>

#include "validation/cases/family.hpp"
#include "validation/cases/pixel_audit.hpp"

namespace isokern::cases {
namespace {

using pixel::DuplicatePolicy;

runtime::PixelSetup whole_chain(pixel::Estimator estimator) {
  runtime::PixelSetup setup;
  setup.modules = generators::barrel();
  setup.clustering.min_charge = {2000, 4000};
  setup.hits = {.estimator = estimator};
  setup.pairs = generators::barrel_pairs();
  return setup;
}

Digest digest_of(const runtime::PixelResults& results) {
  const auto& clusters = results.clusters;
  const auto& hits = results.hits;
  Digest digest;
  digest.add(results.duplicates.keep).add(clusters.of_digi).add(clusters.size).add(clusters.charge);
  digest.add(hits.cluster).add(hits.local_x).add(hits.local_y).add(hits.iphi);
  digest.add(hits.x).add(hits.y).add(hits.z).add(hits.r);
  for (const auto& share : results.association.shares) digest.add(share.particle).add(share.pixels);
  for (const auto& doublet : results.doublets.list) digest.add(doublet.inner).add(doublet.outer);
  return digest;
}

Answer answer(runtime::Backend backend, const runtime::PixelSetup& setup,
              const generators::PixelEvents& events) {
  const auto results = runtime::pixel_chain(backend, setup)->run(events.digis, &events.links);
  return {digest_of(results), audit(setup, events.digis, &events.links, results).empty()};
}

Answer collisions(runtime::Backend backend) {
  return answer(backend, whole_chain(pixel::Estimator::edge),
                generators::BarrelCollisions{.particles = 600, .repeated = 0.02}.draw(3, 1));
}

/// The digis of all modules are dealt out to two, which are then scattered and too full for
/// scratch, and whose links are out of order.
Answer crowded(runtime::Backend backend) {
  generators::PixelEvents events = generators::BarrelCollisions{.particles = 500}.draw(2, 2);
  for (std::uint32_t& module : events.digis.module) module = module % 2 * 96 + 4;
  for (std::uint32_t& module : events.links.module) module = module % 2 * 96 + 4;
  runtime::PixelSetup setup = whole_chain(pixel::Estimator::centroid);
  setup.clustering.duplicates = DuplicatePolicy::sum;
  setup.clustering.connectivity = pixel::Connectivity::four;
  return answer(backend, setup, events);
}

std::vector<Validation> validations() {
  return {{"collisions", 0x97e532bcf2167e03, collisions},
          {"crowded-modules", 0xe5f41989365dcb67, crowded}};
}

/// In micrometres, from each hit to where its first particle crossed its layer.
double median_miss(const generators::PixelEvents& events, const runtime::PixelResults& results) {
  const runtime::PixelResults::Hits& hits = results.hits;
  std::vector<double> misses;
  for (std::int64_t event = 0; event < results.events; ++event) {
    std::map<std::pair<int, std::uint64_t>, std::array<double, 3>> truth;
    for (const auto& [particle, layer, position] : events.crossings[event]) {
      truth[{layer, particle}] = position;
    }
    for (int layer = 0; layer < hits.layers; ++layer) {
      for (auto hit = hits.first_of(event, layer); hit < hits.first_of(event, layer + 1); ++hit) {
        const std::uint64_t particle = results.association.leaders[hits.cluster[hit]].particle1;
        if (particle == pixel::noise) continue;
        const auto [x, y, z] = truth.at({layer, particle});
        misses.push_back(1e4 * std::hypot(hits.x[hit] - x, hits.y[hit] - y, hits.z[hit] - z));
      }
    }
  }
  std::ranges::sort(misses);
  return misses.at(misses.size() / 2);
}

Demonstration demonstrate(runtime::Backend backend) {
  const generators::BarrelCollisions collisions{.min_pt = 0.6};
  const generators::PixelEvents events = collisions.draw(4, 3);
  runtime::PixelSetup setup = whole_chain(pixel::Estimator::centroid);
  setup.pairs.resize(3);
  const runtime::Stopwatch stopwatch;
  const auto results = runtime::pixel_chain(backend, setup)->run(events.digis, &events.links);

  Demonstration shown;
  shown.seconds = stopwatch.seconds();
  shown.job = fmt::format("{} events of {} particles in a four-layer barrel, digis to doublets",
                          results.events, collisions.particles);
  const double miss = median_miss(events, results);
  shown.lines = {
      fmt::format("{} digis, {} on repeated pixels; {} hits, half within {:.0f} um of the truth",
                  events.digis.size(), std::ranges::count(results.duplicates.keep, 0),
                  results.hits.cluster.size(), miss),
      "layers   doublets   purity   efficiency"};
  std::vector<runtime::PairQuality> quality(setup.pairs.size());
  runtime::add_pair_quality(setup.pairs, results, quality);
  bool efficient = true;
  for (std::size_t k = 0; k < quality.size(); ++k) {
    shown.lines.push_back(fmt::format("{:>4}-{} {:>10} {:>8.3f} {:>12.3f}", setup.pairs[k].inner,
                                      setup.pairs[k].outer, quality[k].doublets,
                                      quality[k].purity(), quality[k].efficiency()));
    efficient = efficient && quality[k].efficiency() > 0.99;
  }
  shown.check =
      "equal to a flood fill and a search of every pair; under 30 um; efficiency over 0.99";
  shown.passed =
      audit(setup, events.digis, &events.links, results).empty() && miss < 30 && efficient;
  return shown;
}

}  // namespace

Family pixel() { return {"pixel", validations, demonstrate}; }

}  // namespace isokern::cases
