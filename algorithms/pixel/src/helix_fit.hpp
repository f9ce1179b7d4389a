#pragma once

// A track's fit: two broken lines, across and along a first helix through three of its hits. That
// helix is held by its curvature and not by its centre, so a straight track is no special case.

#include <isokern/pixel/track_types.hpp>

#include "broken_line.hpp"
#include "plane.hpp"

namespace isokern::pixel::detail {

struct MeasuredPoint {
  Point xy;
  double z;
  /// The hit's two independent errors, each as a vector in space.
  std::array<std::array<double, 3>, 2> errors;

  /// Of the position's product with (across, along_z).
  [[nodiscard]] ISOKERN_INLINE double variance(Point across, double along_z) const {
    const auto part = [&](const std::array<double, 3>& error) {
      const double sigma = across.x * error[0] + across.y * error[1] + along_z * error[2];
      return sigma * sigma;
    };
    return part(errors[0]) + part(errors[1]);
  }
};

/// A circle in the x-y plane that leaves `start`. Curvatures and offsets are positive to the left.
struct Arc {
  Point start;
  Point left;  ///< The unit normal there.
  double curvature;

  /// The point of the circle that is nearest to another.
  struct Foot {
    double path;    ///< From the start.
    double offset;  ///< Of the other point.
    Point left;
    double radii;  ///< The other point's distance from the centre, in radii.
  };

  static ISOKERN_INLINE Arc through(Point first, Point second, Point third) {
    const CircleThrough circle(second - first, third - first);
    const double scale = 1 / length(circle.normal);
    return {first, scale * circle.normal, scale * circle.turn};
  }

  static ISOKERN_INLINE Arc straight(Point first, Point last) {
    return {first, 1 / length(last - first) * turned_left(last - first), 0};
  }

  [[nodiscard]] ISOKERN_INLINE Foot foot_of(Point point) const {
    const Point step = point - start;
    const double ahead = cross(step, left);
    const double aside = dot(step, left);
    const Point normal = left - curvature * step;
    const double radii = length(normal);
    return {curvature == 0 ? ahead : atan2(curvature * ahead, 1 - curvature * aside) / curvature,
            (2 * aside - curvature * dot(step, step)) / (radii + 1), 1 / radii * normal, radii};
  }
};

struct FitSettings : FitOptions {
  /// CMS's fit projects a hit's errors as if every track turned clockwise. For the others that
  /// misjudges the errors in a tilted module: slightly in CMS's own, and grossly at 45 degrees.
  bool projects_as_cms;
};

class HelixFit {
 public:
  ISOKERN_INLINE HelixFit(const FitSettings& options, const MeasuredPoint& first, Point middle,
                          const MeasuredPoint& last)
      : options_(options),
        arc_(bends() ? Arc::through(first.xy, middle, last.xy) : Arc::straight(first.xy, last.xy)),
        beam_(arc_.foot_of({0, 0})),
        last_(arc_.foot_of(last.xy)) {
    const double slope = (last.z - first.z) / last_.path;
    secant_squared_ = 1 + slope * slope;
    cos_ = 1 / sqrt(secant_squared_);
    sin_ = slope * cos_;
    const double pt = bends() ? min(options.max_scattering_pt, abs(options.field / arc_.curvature))
                              : options.max_scattering_pt;
    scattering_ = 0.7 * (0.0136 * 0.0136) / (pt * pt * secant_squared_);
  }

  /// `hit(k)` is the MeasuredPoint of hit k of `hits`.
  template <class Hit>
  [[nodiscard]] ISOKERN_INLINE TrackFit run(int hits, const Hit& hit) const {
    const Projected first = project(hit(0), {0, 0, arc_.left, 1});
    const MeasuredPoint second_hit = hit(1);
    const Projected second = project(second_hit, arc_.foot_of(second_hit.xy));
    double scattering = scattering_between(first, second);
    BrokenLine across(first.across, second.across, scattering * secant_squared_);
    BrokenLine along(first.along, second.along, scattering);
    Projected before = second;
    for (int k = 2; k < hits; ++k) {
      const MeasuredPoint point = hit(k);
      const Projected next = project(point, k == hits - 1 ? last_ : arc_.foot_of(point.xy));
      scattering = scattering_between(before, next);
      across.add(next.across, scattering * secant_squared_);
      along.add(next.along, scattering);
      before = next;
    }
    const BrokenLineStart circle = across.solve(bends());
    const BrokenLineStart line = along.solve(false);
    TrackFit fit{};
    set_circle(circle, first, second, fit);
    set_circle_errors(circle, fit);
    set_line(line, first.along.place, fit);
    fit.chi2 = (circle.chi2 + line.chi2) / (2 * hits - (bends() ? 5 : 4));
    return fit;
  }

 private:
  /// A hit as each broken line sees it: in the x-y plane, and in the plane of path and z, which is
  /// turned so that the first helix is level in it.
  struct Projected {
    BrokenLine::Measurement across;
    BrokenLine::Measurement along;
    Point xy;
    Point left;

    [[nodiscard]] ISOKERN_INLINE Point moved_to(double offset) const {
      return xy + (offset - across.offset) * left;
    }
  };

  [[nodiscard]] ISOKERN_INLINE bool bends() const { return options_.field != 0; }

  [[nodiscard]] ISOKERN_INLINE Projected project(const MeasuredPoint& hit,
                                                 const Arc::Foot& foot) const {
    const double path = foot.path - beam_.path;
    const bool reversed = options_.projects_as_cms && arc_.curvature > 0;
    const Point backward = reversed ? turned_right(foot.left) : turned_left(foot.left);
    return {{path, foot.offset, hit.variance(foot.left, 0)},
            {cos_ * path + sin_ * hit.z, cos_ * hit.z - sin_ * path,
             hit.variance(sin_ * backward, cos_)},
            hit.xy,
            foot.left};
  }

  /// Highland's formula for the variance of an angle.
  [[nodiscard]] ISOKERN_INLINE double scattering_between(const Projected& from,
                                                         const Projected& to) const {
    const double radiation_lengths = options_.material * abs(to.along.place - from.along.place);
    if (radiation_lengths == 0) return 0;
    const double tail = 1 + 0.038 * log(radiation_lengths);
    return scattering_ * radiation_lengths * (tail * tail);
  }

  /// From the middle of the first segment to the beam, by Karimaki's formulas.
  ISOKERN_INLINE void set_circle(const BrokenLineStart& circle, const Projected& first,
                                 const Projected& second, TrackFit& fit) const {
    const Point from = first.moved_to(circle.offset);
    const Point to = second.moved_to(circle.next_offset);
    const Point middle = 0.5 * (from + to);
    const double chord = length(to - from);
    const Point direction = 1 / chord * (to - from);
    const double half_sine = 0.5 * chord * arc_.curvature;
    const double sagitta = 0.5 * chord * half_sine / (1 + sqrt(1 - half_sine * half_sine));
    const double clockwise = -(arc_.curvature + circle.bend);

    const double ahead = dot(middle, direction);
    const double aside = cross(middle, direction) + sagitta;
    const double w = 2 * aside + clockwise * (aside * aside + ahead * ahead);
    const Point at_beam = clockwise * turned_left(middle) + (1 + clockwise * sagitta) * direction;
    fit.d0 = w / (1 + sqrt(1 + clockwise * w));
    fit.phi = atan2(at_beam.y, at_beam.x);
    const double charge_per_pt = bends() ? clockwise / options_.field : 0;
    fit.pt = 1 / abs(charge_per_pt);
    fit.charge = (charge_per_pt > 0 ? 1 : 0) - (charge_per_pt < 0 ? 1 : 0);
  }

  /// Carries the errors of offset, slope and bend back along the circle to the beam.
  ISOKERN_INLINE void set_circle_errors(const BrokenLineStart& circle, TrackFit& fit) const {
    const double curvature = arc_.curvature;
    const double cosine = dot(beam_.left, arc_.left);
    const double reach =
        cross(arc_.start, arc_.left) / beam_.radii;  // The sine over the curvature.
    const std::array<double, 3> phi{curvature * curvature * reach / beam_.radii,
                                    cosine / beam_.radii, -reach / beam_.radii};
    const std::array<double, 3> d0{-cosine, reach, -reach * reach / (1 + cosine)};
    const std::array<double, 3> qpt{0, 0, bends() ? -1 / options_.field : 0};
    fit.var_phi = circle.propagate(phi, phi);
    fit.var_d0 = circle.propagate(d0, d0);
    fit.var_qpt = circle.propagate(qpt, qpt);
    fit.cov_phi_d0 = circle.propagate(phi, d0);
    fit.cov_phi_qpt = circle.propagate(phi, qpt);
    fit.cov_d0_qpt = circle.propagate(d0, qpt);
  }

  ISOKERN_INLINE void set_line(const BrokenLineStart& line, double first_place,
                               TrackFit& fit) const {
    const double slope = line.chord_slope;
    const double stretch = 1 / (cos_ - slope * sin_);
    const double cot_theta = (sin_ + slope * cos_) * stretch;
    fit.z0 = (line.offset - slope * first_place) * stretch;
    fit.eta = ::copysign(log(abs(cot_theta) + sqrt(1 + cot_theta * cot_theta)), cot_theta);
    const std::array<double, 3> cot{0, stretch * stretch, 0};
    const std::array<double, 3> z0{stretch, (fit.z0 * sin_ - first_place) * stretch, 0};
    fit.var_cot = line.propagate(cot, cot);
    fit.var_z0 = line.propagate(z0, z0);
    fit.cov_cot_z0 = line.propagate(cot, z0);
  }

  const FitSettings& options_;
  Arc arc_;
  Arc::Foot beam_;
  Arc::Foot last_;
  // Of the first helix's angle with the x-y plane:
  double secant_squared_ = 0;
  double cos_ = 0;
  double sin_ = 0;
  double scattering_ = 0;  ///< For each radiation length.
};

}  // namespace isokern::pixel::detail
