#include <isokern/runtime/pixel.hpp>
#include <limits>
#include <unordered_set>

namespace isokern::runtime {
namespace {

using Particles = std::unordered_set<std::uint64_t>;

double ratio(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? std::numeric_limits<double>::quiet_NaN()
                    : static_cast<double>(part) / static_cast<double>(whole);
}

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

double isokern::pixel::PairQuality::purity() const {
  return runtime::ratio(true_doublets, doublets);
}
double isokern::pixel::PairQuality::efficiency() const { return runtime::ratio(found, particles); }
