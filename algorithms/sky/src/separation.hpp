#pragma once

// Separations on the sphere, in float64. `exact_bin` defines every count of angles; all else is a
// way to reach its answer sooner.

#include <isokern/core/error.hpp>
#include <isokern/sky/detail/edges.hpp>

#include "edge_range.hpp"
#include "vectors.hpp"

namespace isokern::sky::detail {

/// More than all the float64 rounding in an angle between two unit vectors, in radians.
inline constexpr double angle_margin = 1e-14;

ISOKERN_INLINE bool is_position(double ra, double dec) {
  return core::abs(ra) <= 1e9 && core::abs(dec) <= 90;
}

inline void refuse_position(std::size_t row, double ra, double dec) {
  core::require(false, "point ", row, " is at ra ", ra, ", dec ", dec,
                "; expected degrees, with |ra| <= 1e9 and |dec| <= 90");
}

ISOKERN_INLINE Vector<double> unit_vector(double ra, double dec) {
  const core::SinCos longitude = core::sincos_degrees(ra);
  const core::SinCos latitude = core::sincos_degrees(dec);
  return {latitude.cos * longitude.cos, latitude.cos * longitude.sin, latitude.sin};
}

/// Radians; accurate near 0 and near pi alike.
ISOKERN_INLINE double angle_between(const Vector<double>& a, const Vector<double>& b) {
  return 2 * core::atan2(core::sqrt(squared(a - b)), core::sqrt(squared(a + b)));
}

/// Radians, from a squared chord; off by up to 1e-7 near pi.
ISOKERN_INLINE double angle_of_chord(double chord_squared) {
  chord_squared = core::min(chord_squared, 4.0);
  return 2 * core::atan2(core::sqrt(chord_squared), core::sqrt(4 - chord_squared));
}

/// The bins of the pairs of each of `a` with `b`, which reach all edges before `range` and none
/// after it; -1 below the first edge. It compares tan^2 of half the separation, which is |a - b|^2
/// / |a + b|^2. The searches go in step, so that a GPU overlaps them.
template <int Count>
ISOKERN_INLINE void exact_bins(const Vector<double> (&a)[Count], const Vector<double>& b,
                               const Edge* edges, EdgeRange range, int (&bins)[Count]) {
  double across[Count];
  double along[Count];
  ISOKERN_UNROLL
  for (int k = 0; k < Count; ++k) {
    across[k] = squared(a[k] - b);
    along[k] = squared(a[k] + b);
    bins[k] = range.first - 1;
  }
  for (int left = range.size(); left > 0; left /= 2) {
    ISOKERN_UNROLL
    for (int k = 0; k < Count; ++k) {
      if (across[k] >= edges[bins[k] + 1 + left / 2].tan_half_squared * along[k]) {
        bins[k] += left - left / 2;
      }
    }
  }
}

ISOKERN_INLINE int exact_bin(const Vector<double>& a, const Vector<double>& b, const Edge* edges,
                             EdgeRange range) {
  int bin[1];
  exact_bins<1>({a}, b, edges, range, bin);
  return bin[0];
}

}  // namespace isokern::sky::detail
