#include "batch.hpp"
#include "cpu/fit_in_lanes.hpp"
#include "layer_graph.hpp"
#include "stages.hpp"

namespace isokern::pixel {
namespace detail {

template <class Exec>
void queue_fits(Pipeline<Exec>& pipeline, const Hits<Exec>& hits, const Detector<Exec>& detector,
                const FitOptions& options, Tracks<Exec>& tracks) {
  const Exec& exec = pipeline.exec();
  check_options(options);
  check_tracks_of(hits, tracks);
  if (detector.modules() != nullptr)
    require_size("detector.layers", detector.layers(), hits.layers);
  std::vector<std::uint8_t> is_barrel(hits.layers);
  for (int layer = 0; layer < hits.layers; ++layer) {
    is_barrel[layer] = barrel_rank(hits.barrel_layers, layer) >= 0 ? 1 : 0;
  }
  tracks.fit.resize(exec, tracks.count());
  const FitJob job{hits.x.data(),
                   hits.y.data(),
                   hits.z.data(),
                   hits.sigma_x.data(),
                   hits.sigma_y.data(),
                   hits.module.data(),
                   detector.modules(),
                   hits.layer.data(),
                   tracks.fit_plans.hold(exec, is_barrel),
                   {options, has_cms_layers(hits.barrel_layers, hits.layers)},
                   tracks.width,
                   tracks.length.data(),
                   tracks.hits.data(),
                   tracks.fate.data(),
                   tracks.fit.data()};
  constexpr const char* label = "isokern::pixel::fit_tracks::fit";
  if (!pipeline.run_tuned_on_cpu(label, tracks.count(), [&](Range own) {
        ISOKERN_CALL_FOR_LEVEL(fit_in_lanes(job, own));
      })) {
    pipeline.for_each(label, pipeline.length(track_list, tracks.count()), job);
  }
}

}  // namespace detail

template <class Exec>
void fit_tracks(const Exec& exec, const Hits<Exec>& hits, const Detector<Exec>& detector,
                const FitOptions& options, Tracks<Exec>& tracks, Workspace<Exec>& workspace) {
  const detail::Region region("isokern::pixel::fit_tracks");
  detail::Pipeline pipeline(exec, workspace);
  detail::queue_fits(pipeline, hits, detector, options, tracks);
}

#define ISOKERN_INSTANTIATE(Exec)                                                             \
  template void detail::queue_fits(Pipeline<Exec>&, const Hits<Exec>&, const Detector<Exec>&, \
                                   const FitOptions&, Tracks<Exec>&);                         \
  template void fit_tracks(const Exec&, const Hits<Exec>&, const Detector<Exec>&,             \
                           const FitOptions&, Tracks<Exec>&, Workspace<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::pixel
