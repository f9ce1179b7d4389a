#pragma once

// A cylinder that is taken for a disc would silently get the wrong cuts and errors.

#include <algorithm>
#include <isokern/core/detail/launch.hpp>
#include <isokern/pixel/hits.hpp>
#include <isokern/pixel/measured_types.hpp>

namespace isokern::runtime {

/// Takes evenly spaced hits.
struct SampleHits {
  struct Hit {
    float r, z;
    int layer;
  };

  const float* r;
  const float* z;
  const std::uint16_t* layer;
  std::int64_t hits;
  std::int64_t samples;
  Hit* sample;

  ISOKERN_INLINE void operator()(std::int64_t k) const {
    const std::int64_t hit = k * hits / samples;
    sample[k] = {r[hit], z[hit], layer[hit]};
  }
};

/// Throws InvalidArgument if a sample of `hits` contradicts their barrel layers. Waits for `exec`.
template <class Exec>
void check_barrel_layers(const Exec& exec, const pixel::Hits<Exec>& hits,
                         Workspace<Exec>& workspace) {
  // A prime, so that the sample does not keep step with events of one size.
  const std::int64_t samples = std::min<std::int64_t>(hits.count(), 1021);
  if (samples == 0) return;
  detail::WorkspaceScope<Exec> scope(exec, workspace);
  const auto sample = scope.template take<SampleHits::Hit>(samples);
  detail::for_each("isokern::runtime::pixel::sample_hits", exec, samples,
                   SampleHits{hits.r.data(), hits.z.data(), hits.layer.data(), hits.count(),
                              samples, sample.data()});
  std::vector<pixel::HitExtent> extents(hits.layers);
  for (const auto [r, z, layer] : to_host(exec, sample)) extents[layer].add({1, {r, z}, {r, z}});
  for (int layer = 0; layer < hits.layers; ++layer) {
    const bool is_assumed = std::ranges::binary_search(hits.barrel_layers, layer);
    detail::require(extents[layer].is_cylinder().value_or(is_assumed) == is_assumed,
                    "the hits of layer ", layer, " lie on a ", is_assumed ? "disc" : "cylinder",
                    ", but by default the cylinders are layers 0 to 3; give barrel_layers, or a "
                    "geometry");
  }
}

}  // namespace isokern::runtime
