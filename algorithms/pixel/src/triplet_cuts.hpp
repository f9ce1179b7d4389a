#pragma once

// Whether three hits can lie on one track. No test divides, so a straight triplet is no special
// case.

#include <isokern/core/detail/math.hpp>

#include "plane.hpp"

namespace isokern::pixel::detail {

/// The first two hits of a triplet in the r-z plane.
struct RzSegment {
  double r;  ///< Of hit 1.
  double z;
  double scaled_dr;  ///< From there to hit 2, times min_pt.
  double scaled_dz;
  double theta_squared;

  /// For a number or a SIMD vector of them.
  template <class Real>
  [[nodiscard]] ISOKERN_INLINE auto is_aligned_with(Real r3, Real z3) const {
    const Real dr = r3 - r;
    const Real dz = z3 - z;
    const Real scaled_area = scaled_dz * dr - scaled_dr * dz;
    return scaled_area * scaled_area <= theta_squared * (dr * dr + dz * dz) * (dr * dr);
  }
};

/// Whether the circle through three points is wide enough, and passes near the beam.
ISOKERN_INLINE bool is_circle_from_beam(Point first, Point second, Point third,
                                        double max_curvature, double max_dca) {
  const CircleThrough<double> circle(first - second, third - second);
  const double scale = length(circle.normal);
  if (!(abs(circle.turn) <= max_curvature * scale)) return false;
  // The distance is | |centre| - radius |, here as a difference of squares over their sum.
  const double squares = circle.turn * dot(second, second) + 2 * dot(second, circle.normal);
  return abs(squares) < max_dca * (length(circle.turn * second + circle.normal) + scale);
}

}  // namespace isokern::pixel::detail
