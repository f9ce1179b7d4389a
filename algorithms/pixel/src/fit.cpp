#include "batch.hpp"
#include "helix_fit.hpp"
#include "layer_graph.hpp"
#include "stages.hpp"

namespace isokern::pixel {
namespace detail {
namespace {

struct FitTracks {
  const float* x;
  const float* y;
  const float* z;
  const float* sigma_x;
  const float* sigma_y;
  const std::uint32_t* module;
  const Module* modules;  ///< Null without a geometry.
  const std::uint16_t* layer;
  const std::uint8_t* is_barrel;  ///< For each layer.
  FitSettings options;
  int width;
  const std::uint16_t* lengths;
  const std::uint32_t* hits;
  Fate* fates;
  TrackFit* fits;

  [[nodiscard]] ISOKERN_INLINE MeasuredPoint point(std::uint32_t hit) const {
    const Point xy{x[hit], y[hit]};
    const auto with_axes = [&](const std::array<double, 3>& u, const std::array<double, 3>& v) {
      const double along_u = sigma_x[hit];
      const double along_v = sigma_y[hit];
      return MeasuredPoint{xy,
                           z[hit],
                           {{{along_u * u[0], along_u * u[1], along_u * u[2]},
                             {along_v * v[0], along_v * v[1], along_v * v[2]}}}};
    };
    if (modules != nullptr && module[hit] != invalid_module) {
      return with_axes(modules[module[hit]].u, modules[module[hit]].v);
    }
    const Point outward = 1 / length(xy) * xy;
    const double in_barrel = is_barrel[layer[hit]];
    return with_axes({-outward.y, outward.x, 0},
                     {(1 - in_barrel) * outward.x, (1 - in_barrel) * outward.y, in_barrel});
  }

  ISOKERN_INLINE void operator()(std::int64_t track) const {
    const auto nan = canonical_nan<double>();
    TrackFit fit{nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, 0};
    if (fates[track] != Fate::shorter) {
      fates[track] = Fate::unselected;
      const std::uint32_t* own = hits + track * width;
      const int count = min<int>(lengths[track], options.max_hits);
      const auto hit = [&](int k) { return point(own[k]); };
      const TrackFit found =
          HelixFit(options, hit(0), hit(count / 2).xy, hit(count - 1)).run(count, hit);
      if (is_sound(found)) fit = found;
    }
    fits[track] = fit;
  }

  /// Hits that coincide in some projection leave the fit without an answer.
  static ISOKERN_INLINE bool is_sound(const TrackFit& fit) {
    return !is_nan(fit.pt) &&
           is_finite(fit.eta + fit.phi + fit.d0 + fit.z0 + fit.chi2 + fit.var_phi + fit.var_d0 +
                     fit.var_qpt + fit.cov_phi_d0 + fit.cov_phi_qpt + fit.cov_d0_qpt + fit.var_cot +
                     fit.var_z0 + fit.cov_cot_z0);
  }
};

}  // namespace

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
  pipeline.for_each("isokern::pixel::fit_tracks::fit", pipeline.length(track_list, tracks.count()),
                    FitTracks{hits.x.data(),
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
                              tracks.fit.data()});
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
