#pragma once

// The float32 key of a pair that is binned by one separation, with its error bound.
//
// Let a = A + alpha and b = B + beta, where A and B are the centres of a tile and a leaf, and let
// D = A - B. The key is the squared chord less |D|^2:
//
//   key = alpha.(2 D + alpha) + beta.beta - 2 (D + alpha).beta
//
// With R >= |alpha| + |beta|, the sizes of its three terms sum to at most X = R (2 |D| + R), so the
// error shrinks with the balls, at any separation. With u = 2^-24, to first order:
//
//   the terms, from D, alpha and beta rounded to float32   7, 5 and 3 u of their sizes   <=  7 u X
//   a threshold, of size at most X, rounded                                              <=  1 u X
//   five additions (threshold, beta.beta, three fma) with results of at most 2 X         <= 10 u X
//
// The bound takes 20 u X. The rest of it covers float64 rounding, here and in `exact_bin`, and
// underflow.

#include "separation.hpp"

namespace isokern::sky::detail {

inline constexpr double float_rounding = 0x1p-24;

/// What the pairs of one tile and one leaf share.
struct Filter {
  double origin;        ///< |D|^2
  Vector<float> shift;  ///< D
  float error;          ///< A key further than this from a threshold is on its true side.

  [[nodiscard]] ISOKERN_INLINE float threshold(double squared_edge) const {
    return static_cast<float>(squared_edge - origin);
  }
};

/// `shift` runs from the leaf's centre to the tile's.
ISOKERN_INLINE Filter make_filter(const Vector<double>& shift, double radii) {
  const double origin = squared(shift);
  const double largest_key = radii * (2 * core::sqrt(origin) + radii);
  const double error = 20 * float_rounding * largest_key + 1e-14 * (origin + largest_key) + 1e-35;
  return {origin, to_float(shift), static_cast<float>(error)};
}

ISOKERN_INLINE Filter make_filter(const Ball& tile, const Ball& leaf) {
  return make_filter(tile.centre - leaf.centre, tile.radius + leaf.radius);
}

/// Four floats then move in one instruction.
template <class Real>
inline constexpr std::size_t record_alignment = core::max<std::size_t>(16, alignof(Real));

/// A leaf's point: -2 beta and beta.beta. `Real` is float, or floats in SIMD lanes.
template <class Real>
struct alignas(record_alignment<Real>) LeafPoint {
  Vector<Real> direction;
  Real norm;
};

ISOKERN_INLINE LeafPoint<float> make_leaf_point(const Vector<double>& point, const Ball& leaf) {
  const Vector<float> beta = to_float(point - leaf.centre);
  return {{-2 * beta.x, -2 * beta.y, -2 * beta.z}, squared(beta)};
}

/// A tile's point as one leaf sees it: D + alpha and alpha.(2 D + alpha).
template <class Real>
struct alignas(record_alignment<Real>) TilePoint {
  Vector<Real> arm;
  Real base;
};

template <class Real>
ISOKERN_INLINE TilePoint<Real> make_tile_point(const Vector<Real>& alpha,
                                               const Vector<Real>& shift) {
  const Vector<Real> arm = shift + alpha;
  return {arm, dot(alpha, arm + shift)};
}

template <class Real>
ISOKERN_INLINE Real key(const TilePoint<Real>& a, const LeafPoint<Real>& b) {
  return fma(a.arm.x, b.direction.x,
             fma(a.arm.y, b.direction.y, fma(a.arm.z, b.direction.z, a.base + b.norm)));
}

}  // namespace isokern::sky::detail
