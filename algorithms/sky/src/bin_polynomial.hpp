#pragma once

// For evenly spaced bins: a polynomial that turns a pair's key into its bin, with fraction bits.
//
// The separation is an arcsine of the key, and also of the chord. Over one tile and one leaf, a
// Taylor series about their centres' separation gives it. The series in the key is the cheaper, but
// diverges near 0 and 180 degrees; there the chord to the point, or to its antipode, serves.
//
// The tolerance sums, in bins: the key's error times the steepest slope; Lagrange's remainder at
// the end of the range, where it is largest since every derivative of the arcsine rises; the
// rounding of Horner's rule; and the edges' deviation from the grid. A pair within it of a grid
// line is doubtful.

#include <isokern/core/detail/intrinsics.hpp>

#include "filter.hpp"

namespace isokern::sky::detail {

using core::abs;
using core::approximate_sqrt;

struct BinPolynomial {
  static constexpr int degree = 5;
  /// Readings lie in [max_cells, 2 max_cells), so a float's mantissa is the cell and its fraction.
  static constexpr int fraction_bits = 14;
  static constexpr int max_cells = 1 << (23 - fraction_bits);
  static constexpr std::uint32_t cell_mask = (max_cells - 1) << fraction_bits;

  float coefficients[degree + 1];
  float bias;     ///< Makes the key plus or minus the squared chord, if the series is in the chord.
  float centre;   ///< The chord about which it is expanded.
  int first_bin;  ///< That of cell 0. Cells continue the grid beyond the bins.
  int cells;
  std::uint32_t doubt;  ///< A reading whose `fraction` is below this may be in the wrong cell.
  bool in_chord;

  /// The bits of a reading's fraction, moved to the top.
  template <class Bits>
  static ISOKERN_INLINE Bits fraction(const Bits& reading) {
    return reading << (32 - fraction_bits);
  }

  static ISOKERN_INLINE int cell(std::uint32_t reading, std::uint32_t mask = cell_mask) {
    return static_cast<int>((reading & mask) >> fraction_bits);
  }

  template <bool InChord, class Real>
  [[nodiscard]] ISOKERN_INLINE Real read(Real x) const {
    if constexpr (InChord) x = approximate_sqrt(abs(x + Real(bias))) - Real(centre);
    Real reading(coefficients[degree]);
    ISOKERN_UNROLL
    for (int n = degree - 1; n >= 0; --n) reading = fma(reading, x, Real(coefficients[n]));
    return reading;
  }
};

/// separation = a constant + gain * asin(origin + t / 2), for a variable t near 0.
struct Arcsine {
  double gain;
  double origin;
  double reach;  ///< The largest true |t|.
  double error;  ///< Of the computed t.

  /// A bound, in radians, on the error of the series at the computed t; infinite if it diverges.
  [[nodiscard]] ISOKERN_INLINE double series_error() const {
    const double step = (reach + error) / 2;
    const double z = abs(origin) + step;
    // Nearer to 1, the coefficients could overflow a float.
    if (z > 0.9999) return core::infinity<double>();
    const double inverse = 1 / (1 - z * z);
    const double sixth = z * core::horner(z * z, 225.0, 600.0, 120.0) / 720;
    const double ratio = step * step * inverse * inverse;
    const double remainder = sixth * ratio * ratio * step * step * inverse;
    // Six roundings, of terms that sum to at most the steepest slope times the step.
    const double rounding = 7 * float_rounding * step;
    return abs(gain) * core::sqrt(inverse) * (error / 2 + remainder + rounding);
  }

  /// Sets coefficients[1] and above, for a reading of `scale` a radian.
  template <class Real>
  ISOKERN_INLINE void expand(double scale, Real* coefficients) const {
    // (1 - z^2) f'' = z f' gives each coefficient from the two before it.
    const double inverse = 1 / (1 - origin * origin);
    double before = 0;
    double term = gain * scale * core::sqrt(inverse) / 2;
    ISOKERN_UNROLL
    for (int n = 1; n <= BinPolynomial::degree; ++n) {
      coefficients[n] = static_cast<Real>(term);
      const double next = inverse * ((2.0 * n - 1) / (2.0 * (n + 1)) * origin * term +
                                     (n - 1.0) * (n - 1) / (4.0 * n * (n + 1)) * before);
      before = term;
      term = next;
    }
  }
};

ISOKERN_INLINE Arcsine arcsine_of_key(const Filter& filter, double radii) {
  const double minus_cosine = filter.origin / 2 - 1;
  const double sine = core::sqrt(abs(1 - minus_cosine * minus_cosine));
  return {1, minus_cosine, radii * (2 * sine + radii), filter.error + angle_margin};
}

/// `chord` joins the centres, or one and the other's antipode if `gain` is negative.
ISOKERN_INLINE Arcsine arcsine_of_chord(const Filter& filter, double radii, double chord,
                                        double gain) {
  const double longest = chord + radii;
  const double square_error = filter.error + 3 * float_rounding * longest * longest;
  const double root_error = square_error / core::max(chord - radii, core::sqrt(square_error));
  return {gain, chord / 2, radii, root_error + 8 * float_rounding * longest};
}

/// In bins. With more, too many pairs are in doubt for a polynomial to be of use.
inline constexpr double coarse_tolerance = 1.0 / 32;

/// The cells that a block's readings fall in.
struct CellRange {
  int first_bin;
  int cells;
  double middle;        ///< The reading of the centres, from the start of cell 0.
  std::uint32_t doubt;  ///< In units of the fraction.
};

/// For pairs within `reach` of `middle`, all in bins. Readings are raised by the tolerance, so that
/// the doubtful ones all have a small fraction.
ISOKERN_INLINE CellRange cells_around(double middle, double reach, double tolerance, double unit) {
  const double first_bin = ::floor(middle - reach - unit);
  return {static_cast<int>(first_bin),
          static_cast<int>(middle + reach + 2 * tolerance - first_bin) + 1,
          middle - first_bin + tolerance, static_cast<std::uint32_t>(2 * tolerance / unit) + 1};
}

/// Fits `polynomial` to a tile and a leaf whose centres are `angle` apart. Returns false if it
/// would have too many cells, or leave too many pairs in doubt to be of use.
ISOKERN_INLINE bool fit_polynomial(const Ball& tile, const Ball& leaf, double angle,
                                   const Filter& filter, const Grid& grid,
                                   BinPolynomial& polynomial) {
  constexpr double fine_tolerance = 1.0 / 4096;
  const double scale = grid.bins_per_radian;
  const double radii = tile.radius + leaf.radius;
  if (grid.deviation > coarse_tolerance || 2 * radii * scale > BinPolynomial::max_cells - 3)
    return false;

  Arcsine series = arcsine_of_key(filter, radii);
  double error = series.series_error();
  polynomial.in_chord = false;
  if (error * scale > fine_tolerance) {
    const bool near = filter.origin <= 2;
    const double chord_squared = near ? filter.origin : squared(tile.centre + leaf.centre);
    const double chord = core::sqrt(chord_squared);
    const Arcsine other = arcsine_of_chord(filter, radii, chord, near ? 2 : -2);
    const double other_error = other.series_error();
    if (other_error < error) {
      series = other;
      error = other_error;
      polynomial.in_chord = true;
      polynomial.bias = static_cast<float>(near ? chord_squared : -chord_squared);
      polynomial.centre = static_cast<float>(chord);
    }
  }
  // The constant term and the last fma each round by half a unit of the fraction.
  constexpr double unit = 1.0 / (1 << BinPolynomial::fraction_bits);
  const double tolerance = (error + angle_margin) * scale + grid.deviation + unit;
  if (!(tolerance <= coarse_tolerance)) return false;

  const CellRange range =
      cells_around((angle - grid.start) * scale, radii * scale, tolerance, unit);
  polynomial.first_bin = range.first_bin;
  polynomial.cells = range.cells;
  polynomial.doubt = BinPolynomial::fraction(range.doubt);
  polynomial.coefficients[0] = static_cast<float>(BinPolynomial::max_cells + range.middle);
  series.expand(scale, polynomial.coefficients);
  return true;
}

}  // namespace isokern::sky::detail
