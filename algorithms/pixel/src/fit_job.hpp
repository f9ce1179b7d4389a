#pragma once

// From the columns of hits and tracks to a fit, and back.

#include "helix_fit.hpp"

namespace isokern::pixel::detail {

struct FitJob {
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

  ISOKERN_INLINE void operator()(std::int64_t track) const {
    if (const int count = open(track); count != 0) {
      const auto hit = [&](int k) { return point(track, k); };
      store(track, fit_helix<double>(options, count, hit), [](double value) { return value; });
    }
  }

  /// Forgets the track's fit and selection, and returns how many of its hits are to be fitted.
  [[nodiscard]] ISOKERN_INLINE int open(std::int64_t track) const {
    if (fates[track] == Fate::shorter) {
      fits[track] = no_fit();
      return 0;
    }
    fates[track] = Fate::unselected;
    return min<int>(lengths[track], options.max_hits);
  }

  [[nodiscard]] ISOKERN_INLINE MeasuredPoint<double> point(std::int64_t track, int k) const {
    const std::uint32_t hit = hits[track * width + k];
    const Point xy{x[hit], y[hit]};
    const auto with_axes = [&](const std::array<double, 3>& u, const std::array<double, 3>& v) {
      const double along_u = sigma_x[hit];
      const double along_v = sigma_y[hit];
      return MeasuredPoint<double>{xy,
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

  /// `own` takes this track's number from each value of the `helix`.
  template <class Real, class Own>
  ISOKERN_INLINE void store(std::int64_t track, const Helix<Real>& helix, const Own& own) const {
    const double charge_per_pt = own(helix.charge_per_pt);
    const TrackFit fit{
        1 / abs(charge_per_pt), own(helix.eta),
        own(helix.phi),         own(helix.d0),
        own(helix.z0),          own(helix.chi2),
        own(helix.var_phi),     own(helix.var_d0),
        own(helix.var_qpt),     own(helix.cov_phi_d0),
        own(helix.cov_phi_qpt), own(helix.cov_d0_qpt),
        own(helix.var_cot),     own(helix.var_z0),
        own(helix.cov_cot_z0),  (charge_per_pt > 0 ? 1 : 0) - (charge_per_pt < 0 ? 1 : 0)};
    // Hits that coincide in some projection leave the fit without an answer.
    const bool is_sound =
        is_finite(charge_per_pt + fit.eta + fit.phi + fit.d0 + fit.z0 + fit.chi2 + fit.var_phi +
                  fit.var_d0 + fit.var_qpt + fit.cov_phi_d0 + fit.cov_phi_qpt + fit.cov_d0_qpt +
                  fit.var_cot + fit.var_z0 + fit.cov_cot_z0);
    fits[track] = is_sound ? fit : no_fit();
  }

  static ISOKERN_INLINE TrackFit no_fit() {
    const auto nan = canonical_nan<double>();
    return {nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, 0};
  }
};

}  // namespace isokern::pixel::detail
