#pragma once

#include <algorithm>
#include <isokern/core/detail/launch.hpp>
#include <isokern/pixel/hits.hpp>
#include <isokern/runtime/pixel_checks.hpp>

namespace isokern::runtime {

/// Takes evenly spaced hits.
struct SampleHits {
  struct Hit {
    float r, z, sigma;
    int layer;
  };

  const float* r;
  const float* z;
  const float* sigma_x;
  const float* sigma_y;
  const std::uint16_t* layer;
  std::int64_t hits;
  std::int64_t samples;
  Hit* sample;

  ISOKERN_INLINE void operator()(std::int64_t k) const {
    const std::int64_t hit = k * hits / samples;
    sample[k] = {r[hit], z[hit], sigma_x[hit] < sigma_y[hit] ? sigma_x[hit] : sigma_y[hit],
                 layer[hit]};
  }
};

/// Of a sample of `hits`. Waits for `exec`.
template <class Exec>
HitSurvey survey_of(const Exec& exec, const pixel::Hits<Exec>& hits, Workspace<Exec>& workspace) {
  HitSurvey survey{std::vector<pixel::HitExtent>(hits.layers), hits.barrel_layers};
  // A prime, so that the sample does not keep step with events of one size.
  const std::int64_t samples = std::min<std::int64_t>(hits.count(), 1021);
  if (samples == 0) return survey;
  detail::WorkspaceScope<Exec> scope(exec, workspace);
  const auto sample = scope.template take<SampleHits::Hit>(samples);
  detail::for_each(
      "isokern::runtime::pixel::sample_hits", exec, samples,
      SampleHits{hits.r.data(), hits.z.data(), hits.sigma_x.data(), hits.sigma_y.data(),
                 hits.layer.data(), hits.count(), samples, sample.data()});
  for (const auto [r, z, sigma, layer] : to_host(exec, sample)) {
    survey.layers[layer].add({1, {r, z}, {r, z}});
    survey.least_sigma = std::min(survey.least_sigma, sigma);
  }
  return survey;
}

}  // namespace isokern::runtime
