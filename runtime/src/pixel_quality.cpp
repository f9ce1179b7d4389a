#include <isokern/core/error.hpp>
#include <isokern/runtime/pixel_quality.hpp>

namespace isokern::runtime {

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
  const PixelResultsInPlace arrays = in_place(results);
  std::optional<pixel::Truth> truth;
  if (!pairs.empty() && !results.association.leaders.empty()) truth = truth_of(arrays, nullptr, {});
  add_pair_quality(pairs, arrays, truth ? &*truth : nullptr, quality);
}

}  // namespace isokern::runtime
