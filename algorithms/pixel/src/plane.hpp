#pragma once

// Points and circles in the x-y plane.

#include <isokern/core/detail/math.hpp>
#include <isokern/pixel/types.hpp>

namespace isokern::pixel::detail {

struct Point {
  double x;
  double y;

  friend ISOKERN_INLINE Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
  friend ISOKERN_INLINE Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
  friend ISOKERN_INLINE Point operator*(double factor, Point a) {
    return {factor * a.x, factor * a.y};
  }
};

ISOKERN_INLINE double dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }
ISOKERN_INLINE double cross(Point a, Point b) { return a.x * b.y - a.y * b.x; }
ISOKERN_INLINE double length(Point a) { return sqrt(dot(a, a)); }
ISOKERN_INLINE Point turned_left(Point a) { return {-a.y, a.x}; }
ISOKERN_INLINE Point turned_right(Point a) { return {a.y, -a.x}; }

/// The circle through the origin, `a` and `b`. Its centre is normal / turn, and so its curvature is
/// turn / |normal|. For a straight line `turn` is 0, and `normal` is still across it.
struct CircleThrough {
  Point normal;
  double turn;

  ISOKERN_INLINE CircleThrough(Point a, Point b)
      : normal(turned_right(dot(a, a) * b - dot(b, b) * a)), turn(2 * cross(a, b)) {}
};

}  // namespace isokern::pixel::detail
