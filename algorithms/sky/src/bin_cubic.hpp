#pragma once

// A cheaper `BinPolynomial` for narrow balls: a cubic in the chord itself, with 16 fraction bits.
//
// Let a = A + alpha, where A is the tile's centre. Since a and A are unit vectors, three fma give
//
//   |a - b|^2 = |A - b|^2 - 2 alpha.b
//
// With u = 2^-24, r >= |alpha| and L the longest chord, rounding alpha and b costs 4 u r, the first
// term u L^2, and each fma u (L^2 + 2 r). Past 90 degrees, b is replaced by its antipode.
//
// The cubic starts from the same series, about the chord between the centres. Over the range of the
// block, Chebyshev's polynomials replace the fourth and fifth powers by lower ones, to within an
// eighth and a sixteenth of their largest values. The rest is multiplied out in powers of the
// chord.
//
// The tolerance sums, in bins:
//
//   the series' own error, at a chord that is off by the error of its square and of the root
//   what Chebyshev's polynomials leave
//   rounding: 3 u of the terms of degree 1 to 3, whose sizes sum to at most M; u (M + 256) of the
//     constant; and half a unit of the fraction in the last fma
//   the edges' deviation from the grid

#include "bin_polynomial.hpp"

namespace isokern::sky::detail {

struct BinCubic {
  /// Readings lie in [max_cells, 2 max_cells), so a float's low half is the fraction, and its high
  /// half is `first_high_half` plus the cell.
  static constexpr int fraction_bits = 16;
  static constexpr int max_cells = 1 << (23 - fraction_bits);
  static constexpr std::uint32_t first_high_half = 0x4300;

  float coefficients[4];
  bool to_antipode;  ///< The chords end at the antipodes of the leaf's points.
  int first_bin;     ///< That of cell 0. Cells continue the grid beyond the bins.
  int cells;
  std::uint32_t doubt;  ///< A reading whose `fraction` is below this may be in the wrong cell.

  static ISOKERN_INLINE std::uint32_t fraction(std::uint32_t reading) { return reading & 0xffff; }
  static ISOKERN_INLINE int cell(std::uint32_t reading) {
    return static_cast<int>((reading >> fraction_bits) - first_high_half);
  }

  /// -2 b and |A - b|^2.
  [[nodiscard]] ISOKERN_INLINE LeafPoint<float> leaf_point(const Vector<double>& point,
                                                           const Ball& tile) const {
    const double sign = to_antipode ? -1 : 1;
    const Vector<double> b{sign * point.x, sign * point.y, sign * point.z};
    const Vector<float> rounded = to_float(b);
    return {{-2 * rounded.x, -2 * rounded.y, -2 * rounded.z},
            static_cast<float>(squared(tile.centre - b))};
  }

  [[nodiscard]] ISOKERN_INLINE float read(const Vector<float>& alpha,
                                          const LeafPoint<float>& b) const {
    const float chord = approximate_sqrt(abs(fma(
        alpha.x, b.direction.x, fma(alpha.y, b.direction.y, fma(alpha.z, b.direction.z, b.norm)))));
    return fma(fma(fma(coefficients[3], chord, coefficients[2]), chord, coefficients[1]), chord,
               coefficients[0]);
  }
};

/// Fits `cubic` to a tile and a leaf whose centres are `angle` apart. Returns false if it would
/// have too many cells, or leave so many pairs in doubt that a `BinPolynomial` may be faster.
ISOKERN_INLINE bool fit_cubic(const Ball& tile, const Ball& leaf, double angle, const Grid& grid,
                              BinCubic& cubic) {
  constexpr double most_error = 1.0 / 512;
  const double scale = grid.bins_per_radian;
  const double radii = tile.radius + leaf.radius;
  if (grid.deviation > coarse_tolerance || 2 * radii * scale > BinCubic::max_cells - 3)
    return false;

  const bool near = squared(tile.centre - leaf.centre) <= 2;
  const double chord =
      core::sqrt(squared(near ? tile.centre - leaf.centre : tile.centre + leaf.centre));
  const double longest = chord + radii;
  // The margin is for the lengths of the unit vectors.
  const double square_error =
      1.01 * float_rounding * (4 * longest * longest + 10 * tile.radius) + angle_margin;
  // Two roots differ by the difference of their squares over their sum.
  const double most_root_error = core::sqrt(square_error);
  const double root_error =
      square_error / core::max(2 * (chord - radii) - most_root_error, most_root_error);
  const Arcsine series{near ? 2.0 : -2.0, chord / 2, radii,
                       root_error + 5 * float_rounding * longest};
  const double series_error = (series.series_error() + angle_margin) * scale;
  if (!(series_error <= most_error)) return false;

  double terms[BinPolynomial::degree + 1];
  series.expand(scale, terms);
  const double reach = series.reach + series.error;
  const double fourth = terms[4] * reach * reach;
  const double fifth = terms[5] * reach * reach;
  const double left_out = (abs(fourth) / 8 + abs(fifth) * reach / 16) * reach * reach;
  terms[0] = -fourth * reach * reach / 8;
  terms[1] -= fifth * reach * reach * (5.0 / 16);
  terms[2] += fourth;
  terms[3] += fifth * (5.0 / 4);
  ISOKERN_UNROLL
  for (int done = 0; done < 3; ++done) {
    ISOKERN_UNROLL
    for (int n = 2; n >= done; --n) terms[n] -= chord * terms[n + 1];
  }

  constexpr double unit = 1.0 / (1 << BinCubic::fraction_bits);
  const double most = chord + reach;
  const double size = most * core::horner(most, abs(terms[1]), abs(terms[2]), abs(terms[3]));
  const double error = series_error + left_out + 4.1 * float_rounding * size + 1.5 * unit;
  if (error > most_error) return false;

  const CellRange range =
      cells_around((angle - grid.start) * scale, radii * scale, error + grid.deviation, unit);
  cubic.coefficients[0] = static_cast<float>(BinCubic::max_cells + range.middle + terms[0]);
  ISOKERN_UNROLL
  for (int n = 1; n <= 3; ++n) cubic.coefficients[n] = static_cast<float>(terms[n]);
  cubic.to_antipode = !near;
  cubic.first_bin = range.first_bin;
  cubic.cells = range.cells;
  cubic.doubt = range.doubt;
  return true;
}

}  // namespace isokern::sky::detail
