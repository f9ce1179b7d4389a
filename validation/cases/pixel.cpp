#include "validation/generators/pixel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <isokern/runtime/detail/stopwatch.hpp>
#include <iterator>
#include <map>

#include "validation/cases/family.hpp"
#include "validation/cases/pixel_audit.hpp"
#include "validation/cases/tracks.hpp"

namespace isokern::cases {
namespace {

using pixel::DuplicatePolicy;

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
  return answer(backend, barrel_setup(pixel::Estimator::edge),
                generators::BarrelCollisions{.particles = 600, .repeated = 0.02}.draw(3, 1));
}

/// The digis of all modules are dealt out to two, which are then scattered and too full for
/// scratch, and whose links are out of order.
Answer crowded(runtime::Backend backend) {
  generators::PixelEvents events = generators::BarrelCollisions{.particles = 500}.draw(2, 2);
  for (std::uint32_t& module : events.digis.module) module = module % 2 * 96 + 4;
  for (std::uint32_t& module : events.links.module) module = module % 2 * 96 + 4;
  runtime::PixelSetup setup = barrel_setup(pixel::Estimator::centroid);
  setup.clustering.duplicates = DuplicatePolicy::sum;
  setup.clustering.connectivity = pixel::Connectivity::four;
  return answer(backend, setup, events);
}

std::vector<Validation> validations() {
  std::vector<Validation> all{{"collisions", 0x97e532bcf2167e03, collisions},
                              {"crowded-modules", 0xe5f41989365dcb67, crowded}};
  std::ranges::move(validations_of_tracks(), std::back_inserter(all));
  return all;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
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
  return median(misses);
}

struct TrackFigures {
  pixel::TrackQuality quality;
  double median_pt_error = 0;  ///< Relative, of the good tracks that have a particle.
};

/// Efficiency is of the particles with a hit in all four layers.
TrackFigures compare_tracks(const generators::PixelEvents& events,
                            const runtime::PixelResults& results) {
  pixel::ParticleTable particles;
  for (const auto& event : events.pt) {
    std::vector<pixel::Particle>& own = particles.emplace_back();
    for (const auto& [id, pt] : event) own.push_back({id, pt});
  }
  pixel::ValidationOptions options;
  options.min_layers = 4;
  const runtime::PixelResultsInPlace in_place = runtime::in_place(results);
  const pixel::Truth truth = runtime::truth_of(in_place, &particles, options);
  const pixel::TrackList tracks = runtime::tracks_of(in_place);
  const std::vector<pixel::TrackMatch> matches = pixel::match_tracks(truth, tracks);
  std::vector<double> errors;
  for (std::size_t k = 0; k < matches.size(); ++k) {
    if (tracks.fate[k] != pixel::Fate::good || matches[k].index == pixel::no_particle) continue;
    errors.push_back(std::abs(tracks.fit[k].pt / truth.particles[matches[k].index].pt - 1));
  }
  TrackFigures figures{pixel::TrackQuality(options), median(errors)};
  figures.quality.add(truth, tracks, matches);
  return figures;
}

Demonstration demonstrate(runtime::Backend backend) {
  const generators::BarrelCollisions collisions{.particles = 1000, .min_pt = 0.6};
  const generators::PixelEvents events = collisions.draw(4, 3);
  const generators::RawSample sample =
      generators::RawEncoder{.masked = 0}.encode(events.digis, generators::barrel(), 3);
  const runtime::PixelSetup setup = setup_for(sample);
  const runtime::Stopwatch stopwatch;
  const auto results = runtime::pixel_chain(backend, setup)->run(sample.raw, &events.links);

  Demonstration shown;
  shown.seconds = stopwatch.seconds();
  shown.job = fmt::format("{} events of {} particles in a four-layer barrel, raw words to tracks",
                          results.events, collisions.particles);
  const double miss = median_miss(events, results);
  const auto [quality, pt_error] = compare_tracks(events, results);
  const double efficiency = quality.efficiency.all.value();
  const double fakes = quality.fakes.all.value();
  shown.lines = {
      fmt::format("{} words, {} of them errors; {} hits, half within {:.0f} um of the truth",
                  sample.raw.size(), std::ranges::count_if(results.words.kind, pixel::is_error),
                  results.hits.cluster.size(), miss),
      fmt::format("{} doublets, {} connections, {} ntuplets, {} good tracks",
                  results.doublets.list.size(), results.connections.count,
                  results.tracks.fate.size(), quality.fakes.all.total),
      fmt::format(
          "efficiency {:.3f} for four layers, fakes {:.3f}; half within {:.2f}% of the true pT",
          efficiency, fakes, 100 * pt_error)};
  shown.check = "each stage equals a naive one; under 30 um; efficiency over 0.95, fakes under 0.1";
  shown.passed = words_agree(sample, results) &&
                 audit(setup, sample.digis, &events.links, results).empty() && miss < 30 &&
                 efficiency > 0.95 && fakes < 0.1;
  return shown;
}

}  // namespace

Family pixel() { return {"pixel", validations, demonstrate}; }

}  // namespace isokern::cases
