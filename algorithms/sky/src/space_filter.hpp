#pragma once

// The float32 reading of a pair's row and column in space, with its error bound.
//
// A point is taken relative to the centre A of the tile: a = A + alpha, and b = A + beta. Let M
// bound |alpha| + |beta|, and so the distance s too, and let u = 2^-24. A reciprocal root is off by
// at most 4 u. To first order, the errors are:
//
//   d = beta - alpha, from two roundings and a difference        e   = 2 u M
//   s^2, by three fma, against a rounded threshold               e2  = 2 M e + 4 u M^2
//   s = s^2 / sqrt(s^2)                                          e + 6.5 u M
//
// The line of sight l = a + t d needs no third vector. Each point brings a height h = (|x|^2 -
// |A|^2) / 2, and a depth, (1 - t) |a|^2 or t |b|^2. The heights sum to at most P = M (|A| + M / 2)
// in size, and the depths to N = (|A| + M)^2. Along an axis, a height is that coordinate and l = 1.
//
//   d.l   = h(b) - h(a) + (t - 1/2) s^2                          3 u P + |t - 1/2| (e2 + u M^2)
//   |l|^2 = depth(a) + depth(b) - t (1 - t) s^2                  3 u N + t (1 - t) e2
//   pi    = d.l / |l|                       ep = that of d.l / |l| + M (that of |l|^2 / 2 |l|^2 + 5
//   u) mu    = pi / s                                               (ep + e) / s + 6.5 u rp^2  =
//   s^2 - pi^2                                           e2 + 2 M ep + ep^2 + u M^2
//
// The bounds are a tenth more. That covers the second order, which is why |l|^2 must be good to
// 1e-3, and also float64's rounding, `edge_tolerance` and underflow. A pair within its bound of an
// edge is doubtful, and gets its bin from the geometry.

#include "filter.hpp"
#include "space.hpp"
#include "walk.hpp"

namespace isokern::sky::detail {

using core::abs;
using core::approximate_reciprocal_sqrt;

using SpaceJob = Job<SpaceGeometry>;

ISOKERN_INLINE std::uint32_t float_bits(float value) {
  return core::bit_cast<std::uint32_t>(value);
}

/// A point, less the centre of the tile. `Real` is float, or floats in SIMD lanes.
template <class Real>
struct Offset {
  Vector<Real> position;
  Real height;
  Real depth;
};

/// `weight` is the point's part in the line of sight: 1 - t for a tile's, and t for a leaf's.
ISOKERN_INLINE Offset<float> make_offset(const SpaceGeometry& geometry,
                                         const Vector<double>& centre, const Vector<double>& offset,
                                         double weight) {
  const double height = dot(offset, geometry.has_observer ? centre + 0.5 * offset : geometry.sight);
  const double depth = geometry.has_observer ? weight * squared(centre + offset) : weight;
  return {to_float(offset), static_cast<float>(geometry.direction * height),
          static_cast<float>(depth)};
}

template <class Real>
struct Keys {
  Real squared;  ///< s^2
  Real along;    ///< pi, with its sign only if the cells have it.
};

/// A row or a column, which is sure if `blur` is below the filter's limit. One before the first is
/// a large number.
template <class Real>
struct Place {
  decltype(float_bits(Real())) index;
  Real blur;
};

template <class Real>
struct Reading {
  Place<Real> row;
  Place<Real> column;
};

/// An axis in float32. An even one is read by scaling, and any other by a search.
struct FloatAxis {
  const float* thresholds;  ///< The edges; for rows their squares.
  bool is_even;
  float scale;
  float offset;
  double deviation;  ///< How far any edge is from its even place, in bins.

  template <class Real>
  [[nodiscard]] ISOKERN_INLINE Place<Real> scaled(Real value) const {
    // Adding this rounds to a whole number, which then stands in the lowest bits.
    constexpr float rounder = 0x1.8p23F;
    const Real place = fma(value, Real(scale), Real(offset));
    const Real rounded = place + Real(rounder);
    return {float_bits(rounded) - float_bits(rounder), abs(place - (rounded - Real(rounder)))};
  }

  /// The blur that is still sure, for values up to `size` that are off by up to `error`.
  [[nodiscard]] ISOKERN_INLINE double scaled_limit(double error, double size) const {
    const double rounding = 2.2 * float_rounding * (size * scale + abs(double{offset}) + 1);
    return 0.5 - (error * scale + rounding + deviation);
  }
};

/// The bins of several keys among the edges `range`. Each search meets the edges on both sides of
/// its key, and they go in step.
template <int Count>
ISOKERN_INLINE void search_keys(const float* thresholds, EdgeRange range,
                                const float (&keys)[Count], Place<float> (&places)[Count]) {
  ISOKERN_UNROLL_ON_GPU
  for (Place<float>& place : places) {
    place = {static_cast<std::uint32_t>(range.first - 1), -core::infinity<float>()};
  }
  ISOKERN_NO_UNROLL
  for (int left = range.size(); left > 0; left /= 2) {
    ISOKERN_UNROLL_ON_GPU
    for (int k = 0; k < Count; ++k) {
      const float excess = keys[k] - thresholds[places[k].index + 1 + left / 2];
      if (excess >= 0) places[k].index += left - left / 2;
      places[k].blur = ::fmaxf(places[k].blur, -abs(excess));
    }
  }
}

/// What the pairs of one tile and one leaf share.
struct SpaceFilter {
  Vector<double> shift;  ///< From the tile's centre to the leaf's, or to its nearest image.
  EdgeRange rows;
  EdgeRange columns;
  float row_limit;
  float column_limit;
  float mu_blur;  ///< Over s, a part of the blur of mu.
  float slack;    ///< More than the error of a distance; negative if the filter is of no use.

  [[nodiscard]] ISOKERN_INLINE bool is_usable() const { return slack >= 0; }
};

/// What all the pairs of a pass share.
struct SpaceReader {
  FloatAxis rows;
  FloatAxis columns;
  bool folds;
  float bend;    ///< t - 1/2, with the sign of the heights.
  float shrink;  ///< -t (1 - t)
  /// In a box: a vector that is shorter along each axis has no other image in range.
  Vector<double> one_image;

  /// Whether r or s, or else pi, is read by scaling. mu always is, and rp never.
  [[nodiscard]] ISOKERN_INLINE bool is_even(Mode mode) const {
    return mode == Mode::rppi ? columns.is_even : rows.is_even;
  }

  /// Without an observer, `ByAxis` spares the terms that are then 0 and 1.
  template <Mode By, bool ByAxis = false, class Real>
  [[nodiscard]] ISOKERN_INLINE Keys<Real> keys(const Offset<Real>& a, const Offset<Real>& b) const {
    const Vector<Real> d = b.position - a.position;
    // Never 0, so that nothing below is NaN.
    const Real squared = fma(d.x, d.x, fma(d.y, d.y, fma(d.z, d.z, Real(1e-36F))));
    if constexpr (By == Mode::r) {
      return {squared, squared};
    } else {
      Real along = b.height - a.height;
      if constexpr (!ByAxis) {
        along = fma(Real(bend), squared, along) *
                approximate_reciprocal_sqrt(fma(Real(shrink), squared, a.depth + b.depth));
      }
      return {squared, folds ? abs(along) : along};
    }
  }

  /// `search(thresholds, range, keys, places)` does as `search_keys`.
  template <Mode By, bool Even, class Real, int Count, class Search>
  ISOKERN_INLINE void read(const SpaceFilter& filter, const Keys<Real> (&keys)[Count],
                           const Search& search, Reading<Real> (&readings)[Count]) const {
    const auto searched = [&](const FloatAxis& axis, EdgeRange range, auto place, auto key_of) {
      Real sought[Count];
      Place<Real> places[Count];
      ISOKERN_UNROLL_ON_GPU
      for (int k = 0; k < Count; ++k) sought[k] = key_of(keys[k]);
      search(axis.thresholds, range, sought, places);
      ISOKERN_UNROLL_ON_GPU
      for (int k = 0; k < Count; ++k) readings[k].*place = places[k];
    };
    if constexpr (By == Mode::rppi) {
      searched(rows, filter.rows, &Reading<Real>::row,
               [](const Keys<Real>& key) { return fma(-key.along, key.along, key.squared); });
      if constexpr (!Even) {
        searched(columns, filter.columns, &Reading<Real>::column,
                 [](const Keys<Real>& key) { return key.along; });
      }
    } else if constexpr (!Even) {
      searched(rows, filter.rows, &Reading<Real>::row,
               [](const Keys<Real>& key) { return key.squared; });
    }
    ISOKERN_UNROLL_ON_GPU
    for (int k = 0; k < Count; ++k) {
      Reading<Real>& reading = readings[k];
      [[maybe_unused]] const Real inverse = approximate_reciprocal_sqrt(keys[k].squared);
      if constexpr (Even && By != Mode::rppi) reading.row = rows.scaled(keys[k].squared * inverse);
      if constexpr (Even && By == Mode::rppi) reading.column = columns.scaled(keys[k].along);
      if constexpr (By == Mode::r) reading.column = {float_bits(Real(0.0F)), Real(0.0F)};
      if constexpr (By == Mode::smu) {
        reading.column = columns.scaled(keys[k].along * inverse);
        reading.column.blur = fma(Real(filter.mu_blur), inverse, reading.column.blur);
      }
    }
  }

  [[nodiscard]] ISOKERN_INLINE SpaceFilter filter(const SpaceGeometry& geometry, const Ball& tile,
                                                  const Ball& leaf,
                                                  const SpaceGeometry::Span& span) const {
    constexpr double u = float_rounding;
    constexpr double safety = 1.1;
    const Displacements d = geometry.displacements(tile, leaf);
    SpaceFilter made{d.centre, span.rows, span.columns, 0, 1, 0, -1};
    const double apart = norm(d.centre);
    const double m = apart + d.radius;
    const Vector<double> spare = one_image - sizes(d.centre) - d.half_sides;
    if (m < 1e-9 || m > longest ||
        (geometry.periodic && core::min(spare.x, core::min(spare.y, spare.z)) <= d.noise) ||
        (geometry.same_point > 0 && apart - d.radius - d.noise < geometry.same_point + u * m)) {
      return made;
    }
    const double vector_error = 2 * u * m + 2 * d.noise;
    const double square_error = (2 * m + vector_error) * vector_error + 4 * u * m * m;
    double pi_error = vector_error + 5 * u * m;
    if (geometry.has_observer && geometry.mode != Mode::r) {
      const double t = geometry.pivot;
      const double depth = norm(tile.centre);
      const double line =
          norm(tile.centre + t * d.centre) - (1 - t) * tile.radius - t * leaf.radius;
      if (line < 1e-9 || depth > longest) return made;
      const double stretch =
          (3 * u * (depth + m) * (depth + m) + t * (1 - t) * square_error) / (line * line);
      if (stretch > 1e-3) return made;
      pi_error = (3 * u * m * (depth + m / 2) + abs(t - 0.5) * (square_error + u * m * m)) / line +
                 m * (stretch / 2 + 5 * u);
    }

    const bool even = is_even(geometry.mode);
    double row_limit = -safety * square_error;
    double column_limit = 1;
    double least_scaled_limit = 1;
    if (geometry.mode == Mode::rppi) {
      row_limit -= safety * ((2 * m + pi_error) * pi_error + u * m * m);
      column_limit = -safety * (pi_error + u * m);
      if (even) least_scaled_limit = column_limit = columns.scaled_limit(safety * pi_error, m);
    } else if (even) {
      least_scaled_limit = row_limit = rows.scaled_limit(safety * (vector_error + 6.5 * u * m), m);
    }
    if (geometry.mode == Mode::smu) {
      column_limit = columns.scaled_limit(safety * 6.5 * u, 1);
      made.mu_blur = static_cast<float>(safety * (pi_error + vector_error) * columns.scale);
    }
    // Beyond these, most pairs would be doubtful, and a reading might not fit its bits.
    if (least_scaled_limit < 0.25 || pi_error > m) return made;
    made.row_limit = static_cast<float>(row_limit);
    made.column_limit = static_cast<float>(column_limit);
    made.slack = static_cast<float>(4 * (vector_error + pi_error));
    return made;
  }

 private:
  /// No square of a longer length fits a float.
  static constexpr double longest = 1e13;
};

/// The squared distance from a point to the farthest corner of a box about the origin.
template <class Real>
ISOKERN_INLINE Real squared_span(const Vector<Real>& point, const Vector<Real>& half_sides) {
  return squared(Vector<Real>{abs(point.x), abs(point.y), abs(point.z)} + half_sides);
}

/// And to the nearest place in it.
template <class Real>
ISOKERN_INLINE Real squared_gap(const Vector<Real>& point, const Vector<Real>& half_sides) {
  const auto gap = [](Real along, Real half) {
    const Real excess = abs(along) - half;
    return excess + abs(excess);
  };
  return Real(0.25F) * squared(Vector<Real>{gap(point.x, half_sides.x), gap(point.y, half_sides.y),
                                            gap(point.z, half_sides.z)});
}

}  // namespace isokern::sky::detail
