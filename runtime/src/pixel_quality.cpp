#include <isokern/runtime/pixel.hpp>
#include <limits>
#include <unordered_set>

namespace isokern::runtime {
namespace {

using Particles = std::unordered_set<std::uint64_t>;

std::uint64_t particle_of(const PixelResults& results, std::uint32_t hit) {
  return results.association.leaders[results.hits.cluster[hit]].particle1;
}

Particles particles_in(const PixelResults& results, std::int64_t event, int layer) {
  Particles particles;
  const std::uint32_t end = results.hits.first_of(event, layer + 1);
  for (std::uint32_t hit = results.hits.first_of(event, layer); hit < end; ++hit) {
    particles.insert(particle_of(results, hit));
  }
  particles.erase(pixel::noise);
  return particles;
}

}  // namespace

pixel::Truth truth_of(const PixelResultsInPlace& results, const pixel::ParticleTable* particles,
                      const pixel::ValidationOptions& options) {
  const auto& hits = results.hits;
  const auto& association = results.association;
  detail::require(!hits.bin_offsets.empty(), "validation needs hits, and so a geometry");
  pixel::LabelledHits labelled{{},
                               hits.layer,
                               hits.r,
                               hits.z,
                               hits.cluster,
                               association.leaders,
                               association.offsets,
                               association.shares};
  for (std::int64_t event = 0; event <= results.events; ++event) {
    labelled.event_offsets.push_back(hits.first_of(event, 0));
  }
  return pixel::find_truth(labelled, particles, options);
}

void add_pair_quality(const std::vector<pixel::LayerPair>& pairs,
                      const PixelResultsInPlace& results, const pixel::Truth* truth,
                      std::vector<PairQuality>& quality) {
  pixel::add_pair_quality(pairs, results.doublets.pair_offsets, results.doublets.list, truth,
                          quality);
}

void add_pair_quality(const std::vector<pixel::LayerPair>& pairs, const PixelResults& results,
                      std::vector<PairQuality>& quality) {
  for (std::size_t search = 0; search < results.events * pairs.size(); ++search) {
    const std::int64_t event = search / pairs.size();
    const pixel::LayerPair& pair = pairs[search % pairs.size()];
    PairQuality& sum = quality[search % pairs.size()];
    const std::int64_t begin = results.doublets.pair_offsets[search];
    const std::int64_t end = results.doublets.pair_offsets[search + 1];
    sum.doublets += end - begin;
    if (results.association.leaders.empty()) continue;

    Particles found;
    for (std::int64_t k = begin; k < end; ++k) {
      const auto [inner, outer] = results.doublets.list[k];
      const std::uint64_t particle = particle_of(results, inner);
      if (particle == pixel::noise || particle != particle_of(results, outer)) continue;
      ++sum.true_doublets;
      found.insert(particle);
    }
    sum.found += std::ssize(found);
    const Particles outside = particles_in(results, event, pair.outer);
    for (const std::uint64_t particle : particles_in(results, event, pair.inner)) {
      sum.particles += outside.contains(particle) ? 1 : 0;
    }
  }
}

}  // namespace isokern::runtime
