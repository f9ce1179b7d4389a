#pragma once

// Points and circles in the x-y plane.

#include "lanewise.hpp"

namespace isokern::pixel::detail {

template <class Real>
struct PointOf {
  Real x;
  Real y;

  friend ISOKERN_INLINE PointOf operator+(PointOf a, PointOf b) { return {a.x + b.x, a.y + b.y}; }
  friend ISOKERN_INLINE PointOf operator-(PointOf a, PointOf b) { return {a.x - b.x, a.y - b.y}; }
  friend ISOKERN_INLINE PointOf operator*(Real factor, PointOf a) {
    return {factor * a.x, factor * a.y};
  }

  friend ISOKERN_INLINE Real dot(PointOf a, PointOf b) { return a.x * b.x + a.y * b.y; }
  friend ISOKERN_INLINE Real cross(PointOf a, PointOf b) { return a.x * b.y - a.y * b.x; }
  friend ISOKERN_INLINE Real length(PointOf a) { return root_of(dot(a, a)); }
  friend ISOKERN_INLINE PointOf turned_left(PointOf a) { return {-a.y, a.x}; }
  friend ISOKERN_INLINE PointOf turned_right(PointOf a) { return {a.y, -a.x}; }
};
using Point = PointOf<double>;

/// The circle through the origin, `a` and `b`. Its centre is normal / turn, and so its curvature is
/// turn / |normal|. For a straight line `turn` is 0, and `normal` is still across it.
template <class Real>
struct CircleThrough {
  PointOf<Real> normal;
  Real turn;

  ISOKERN_INLINE CircleThrough(PointOf<Real> a, PointOf<Real> b)
      : normal(turned_right(dot(a, a) * b - dot(b, b) * a)), turn(2 * cross(a, b)) {}
};

}  // namespace isokern::pixel::detail
