#pragma once

// Positions on the sky, as a catalogue takes them. Sorting and bounding are written for any
// `Positions` with these members.

#include <isokern/core/detail/intrinsics.hpp>

#include "hilbert.hpp"

namespace isokern::sky::detail {

/// The direction of the middle of the box around `count` unit vectors.
template <class Member>
ISOKERN_INLINE Vector<double> middle_direction(int count, const Member& member) {
  Vector<double> low = member(0);
  Vector<double> high = low;
  for (int k = 1; k < count; ++k) widen(low, high, member(k));
  const Vector<double> middle = low + high;
  const double length = core::sqrt(squared(middle));
  if (length < 1e-3) return member(0);
  return {middle.x / length, middle.y / length, middle.z / length};
}

struct SpherePositions {
  static constexpr bool in_space = false;
  const double* ra;
  const double* dec;

  [[nodiscard]] ISOKERN_INLINE bool is_valid(std::int64_t row) const {
    return is_position(ra[row], dec[row]);
  }
  [[nodiscard]] ISOKERN_INLINE Vector<double> point(std::int64_t row) const {
    return unit_vector(ra[row], dec[row]);
  }
  ISOKERN_INLINE void prefetch(std::int64_t row) const {
    core::prefetch_on_cpu(ra + row);
    core::prefetch_on_cpu(dec + row);
  }
  /// Of `curve_bits` bits. Rows with near keys are near each other.
  [[nodiscard]] ISOKERN_INLINE std::uint64_t key(std::int64_t row) const {
    return curve_index(point(row));
  }

  /// These two set where `ball` lies.
  template <class Point>
  static ISOKERN_INLINE void bound_points(int count, const Point& point, Ball& ball) {
    ball.centre = middle_direction(count, point);
    double chord_squared = 0;
    for (int k = 0; k < count; ++k) {
      chord_squared = core::max(chord_squared, squared(point(k) - ball.centre));
    }
    // Rounded up before the arcsine, which is steep at the antipode.
    ball.radius = angle_of_chord(chord_squared * (1 + 1e-14));
  }

  static ISOKERN_INLINE void bound_balls(int count, const Ball* members, Ball& ball) {
    ball.centre = middle_direction(count, [&](int k) { return members[k].centre; });
    ball.radius = 0;
    for (int k = 0; k < count; ++k) {
      const double apart = angle_between(ball.centre, members[k].centre);
      ball.radius = core::max(ball.radius, apart + members[k].radius + angle_margin);
    }
  }
};

}  // namespace isokern::sky::detail
