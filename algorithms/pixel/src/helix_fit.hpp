#pragma once

// A track's fit: two broken lines, across and along a first helix through three of its hits. That
// helix is held by its curvature and not by its centre, so a straight track is no special case.
// `Real` is a double, or a SIMD vector with a track in each lane.

#include <isokern/pixel/track_types.hpp>

#include "broken_line.hpp"
#include "plane.hpp"

namespace isokern::pixel::detail {

template <class Real>
struct MeasuredPoint {
  PointOf<Real> xy;
  Real z;
  /// The hit's two independent errors, each as a vector in space.
  std::array<std::array<Real, 3>, 2> errors;

  /// Of the position's product with (across, along_z).
  [[nodiscard]] ISOKERN_INLINE Real variance(PointOf<Real> across, Real along_z) const {
    const auto part = [&](const std::array<Real, 3>& error) {
      const Real sigma = across.x * error[0] + across.y * error[1] + along_z * error[2];
      return sigma * sigma;
    };
    return part(errors[0]) + part(errors[1]);
  }
};

/// As in TrackFit.
template <class Real>
struct Helix {
  Real charge_per_pt, eta, phi, d0, z0, chi2;
  Real var_phi, var_d0, var_qpt, cov_phi_d0, cov_phi_qpt, cov_d0_qpt, var_cot, var_z0, cov_cot_z0;
};

/// A circle in the x-y plane that leaves `start`. Curvatures and offsets are positive to the left.
template <class Real>
struct Arc {
  PointOf<Real> start;
  PointOf<Real> left;  ///< The unit normal there.
  Real curvature;

  /// The point of the circle that is nearest to another.
  struct Foot {
    Real path;    ///< From the start.
    Real offset;  ///< Of the other point.
    PointOf<Real> left;
    Real radii;  ///< The other point's distance from the centre, in radii.
  };

  static ISOKERN_INLINE Arc through(PointOf<Real> first, PointOf<Real> second,
                                    PointOf<Real> third) {
    const CircleThrough<Real> circle(second - first, third - first);
    const Real scale = 1 / length(circle.normal);
    return {first, scale * circle.normal, scale * circle.turn};
  }

  static ISOKERN_INLINE Arc straight(PointOf<Real> first, PointOf<Real> last) {
    return {first, 1 / length(last - first) * turned_left(last - first), Real{}};
  }

  [[nodiscard]] ISOKERN_INLINE Foot foot_of(PointOf<Real> point) const {
    const PointOf<Real> step = point - start;
    const Real ahead = cross(step, left);
    const Real aside = dot(step, left);
    const PointOf<Real> normal = left - curvature * step;
    const Real radii = length(normal);
    const auto path = [](double bend, double along, double across) {
      return bend == 0 ? along : atan2(bend * along, 1 - bend * across) / bend;
    };
    return {lanewise(path, curvature, ahead, aside),
            (2 * aside - curvature * dot(step, step)) / (radii + 1), 1 / radii * normal, radii};
  }
};

struct FitSettings : FitOptions {
  /// CMS's fit projects a hit's errors as if every track turned clockwise. For the others that
  /// misjudges the errors in a tilted module: slightly in CMS's own, and grossly at 45 degrees.
  bool projects_as_cms;
};

template <class Real>
class HelixFit {
 public:
  ISOKERN_INLINE HelixFit(const FitSettings& options, const MeasuredPoint<Real>& first,
                          PointOf<Real> middle, const MeasuredPoint<Real>& last)
      : options_(options),
        arc_(bends() ? Arc<Real>::through(first.xy, middle, last.xy)
                     : Arc<Real>::straight(first.xy, last.xy)),
        beam_(arc_.foot_of({Real{}, Real{}})),
        last_(arc_.foot_of(last.xy)) {
    const Real slope = (last.z - first.z) / last_.path;
    secant_squared_ = 1 + slope * slope;
    cos_ = 1 / root_of(secant_squared_);
    sin_ = slope * cos_;
    const Real pt = lanewise(
        [&](double curvature) {
          return bends() ? min(options.max_scattering_pt, abs(options.field / curvature))
                         : options.max_scattering_pt;
        },
        arc_.curvature);
    scattering_ = 0.7 * (0.0136 * 0.0136) / (pt * pt * secant_squared_);
  }

  template <class Hit>
  [[nodiscard]] ISOKERN_INLINE Helix<Real> run(int hits, const Hit& hit) const {
    const Projected first = project(hit(0), {Real{}, Real{}, arc_.left, Real{} + 1});
    const MeasuredPoint<Real> second_hit = hit(1);
    const Projected second = project(second_hit, arc_.foot_of(second_hit.xy));
    Real scattering = scattering_between(first, second);
    BrokenLine<Real> across(first.across, second.across, scattering * secant_squared_);
    BrokenLine<Real> along(first.along, second.along, scattering);
    Projected before = second;
    for (int k = 2; k < hits; ++k) {
      const MeasuredPoint<Real> point = hit(k);
      const Projected next = project(point, k == hits - 1 ? last_ : arc_.foot_of(point.xy));
      scattering = scattering_between(before, next);
      across.add(next.across, scattering * secant_squared_);
      along.add(next.along, scattering);
      before = next;
    }
    const BrokenLineStart<Real> circle = across.solve(bends());
    const BrokenLineStart<Real> line = along.solve(false);
    Helix<Real> fit{};
    set_circle(circle, first, second, fit);
    set_circle_errors(circle, fit);
    set_line(line, first.along.place, fit);
    fit.chi2 = (circle.chi2 + line.chi2) / (2.0 * hits - (bends() ? 5 : 4));
    return fit;
  }

 private:
  using Foot = typename Arc<Real>::Foot;
  using Measurement = typename BrokenLine<Real>::Measurement;

  /// A hit as each broken line sees it: in the x-y plane, and in the plane of path and z, which is
  /// turned so that the first helix is level in it.
  struct Projected {
    Measurement across;
    Measurement along;
    PointOf<Real> xy;
    PointOf<Real> left;

    [[nodiscard]] ISOKERN_INLINE PointOf<Real> moved_to(Real offset) const {
      return xy + (offset - across.offset) * left;
    }
  };

  [[nodiscard]] ISOKERN_INLINE bool bends() const { return options_.field != 0; }

  [[nodiscard]] ISOKERN_INLINE Projected project(const MeasuredPoint<Real>& hit,
                                                 const Foot& foot) const {
    const Real path = foot.path - beam_.path;
    const Real sense = lanewise(
        [&](double curvature) { return options_.projects_as_cms && curvature > 0 ? -1.0 : 1.0; },
        arc_.curvature);
    const PointOf<Real> backward = sense * turned_left(foot.left);
    return {{path, foot.offset, hit.variance(foot.left, Real{})},
            {cos_ * path + sin_ * hit.z, cos_ * hit.z - sin_ * path,
             hit.variance(sin_ * backward, cos_)},
            hit.xy,
            foot.left};
  }

  /// Highland's formula for the variance of an angle.
  [[nodiscard]] ISOKERN_INLINE Real scattering_between(const Projected& from,
                                                       const Projected& to) const {
    const auto variance = [&](double path, double scattering) {
      const double radiation_lengths = options_.material * abs(path);
      if (radiation_lengths == 0) return 0.0;
      const double tail = 1 + 0.038 * log(radiation_lengths);
      return scattering * radiation_lengths * (tail * tail);
    };
    return lanewise(variance, to.along.place - from.along.place, scattering_);
  }

  /// From the middle of the first segment to the beam, by Karimaki's formulas.
  ISOKERN_INLINE void set_circle(const BrokenLineStart<Real>& circle, const Projected& first,
                                 const Projected& second, Helix<Real>& fit) const {
    const PointOf<Real> from = first.moved_to(circle.offset);
    const PointOf<Real> to = second.moved_to(circle.next_offset);
    const PointOf<Real> middle = (Real{} + 0.5) * (from + to);
    const Real chord = length(to - from);
    const PointOf<Real> direction = 1 / chord * (to - from);
    const Real half_sine = 0.5 * chord * arc_.curvature;
    const Real sagitta = 0.5 * chord * half_sine / (1 + root_of(1 - half_sine * half_sine));
    const Real clockwise = -(arc_.curvature + circle.bend);

    const Real ahead = dot(middle, direction);
    const Real aside = cross(middle, direction) + sagitta;
    const Real w = 2 * aside + clockwise * (aside * aside + ahead * ahead);
    const PointOf<Real> at_beam =
        clockwise * turned_left(middle) + (1 + clockwise * sagitta) * direction;
    fit.d0 = w / (1 + root_of(1 + clockwise * w));
    fit.phi = lanewise([](double y, double x) { return atan2(y, x); }, at_beam.y, at_beam.x);
    fit.charge_per_pt = bends() ? clockwise / options_.field : Real{};
  }

  /// Carries the errors of offset, slope and bend back along the circle to the beam.
  ISOKERN_INLINE void set_circle_errors(const BrokenLineStart<Real>& circle,
                                        Helix<Real>& fit) const {
    const Real curvature = arc_.curvature;
    const Real cosine = dot(beam_.left, arc_.left);
    const Real reach = cross(arc_.start, arc_.left) / beam_.radii;  // The sine over the curvature.
    const std::array<Real, 3> phi{curvature * curvature * reach / beam_.radii, cosine / beam_.radii,
                                  -reach / beam_.radii};
    const std::array<Real, 3> d0{-cosine, reach, -reach * reach / (1 + cosine)};
    const std::array<Real, 3> qpt{Real{}, Real{}, Real{} + (bends() ? -1 / options_.field : 0)};
    fit.var_phi = circle.propagate(phi, phi);
    fit.var_d0 = circle.propagate(d0, d0);
    fit.var_qpt = circle.propagate(qpt, qpt);
    fit.cov_phi_d0 = circle.propagate(phi, d0);
    fit.cov_phi_qpt = circle.propagate(phi, qpt);
    fit.cov_d0_qpt = circle.propagate(d0, qpt);
  }

  ISOKERN_INLINE void set_line(const BrokenLineStart<Real>& line, Real first_place,
                               Helix<Real>& fit) const {
    const Real slope = line.chord_slope;
    const Real stretch = 1 / (cos_ - slope * sin_);
    const Real cot_theta = (sin_ + slope * cos_) * stretch;
    fit.z0 = (line.offset - slope * first_place) * stretch;
    fit.eta = lanewise(
        [](double cot, double cosecant) { return ::copysign(log(abs(cot) + cosecant), cot); },
        cot_theta, root_of(1 + cot_theta * cot_theta));
    const std::array<Real, 3> cot{Real{}, stretch * stretch, Real{}};
    const std::array<Real, 3> z0{stretch, (fit.z0 * sin_ - first_place) * stretch, Real{}};
    fit.var_cot = line.propagate(cot, cot);
    fit.var_z0 = line.propagate(z0, z0);
    fit.cov_cot_z0 = line.propagate(cot, z0);
  }

  const FitSettings& options_;
  Arc<Real> arc_;
  Foot beam_;
  Foot last_;
  // Of the first helix's angle with the x-y plane:
  Real secant_squared_{};
  Real cos_{};
  Real sin_{};
  Real scattering_{};  ///< For each radiation length.
};

/// `hit(k)` is the MeasuredPoint of hit k of `hits`.
template <class Real, class Hit>
ISOKERN_INLINE Helix<Real> fit_helix(const FitSettings& options, int hits, const Hit& hit) {
  const MeasuredPoint<Real> first = hit(0);
  const MeasuredPoint<Real> middle = hit(hits / 2);
  const MeasuredPoint<Real> last = hit(hits - 1);
  return HelixFit<Real>(options, first, middle.xy, last).run(hits, [&](int k) {
    return k == 0 ? first : k == hits / 2 ? middle : k == hits - 1 ? last : hit(k);
  });
}

}  // namespace isokern::pixel::detail
