#pragma once

// Blobel's broken line: offsets u_i near measured ones y_i at places a_i, which minimise
//   sum (y_i - u_i)^2 / variance_i + sum (kink_i - bend (a_{i+1} - a_{i-1}) / 2)^2 / scattering_i,
// where kink_i is the change of slope at an interior point.
//
// It is solved for the kinks rather than the offsets. Those of the measurements have a covariance
// with five diagonals, which is factored as the points come. So the fit keeps only the last three
// points, however many there are, and stays sound where there is no scattering at all.

#include <array>

#include "lanewise.hpp"

namespace isokern::pixel::detail {

/// The line where it leaves its first point. The covariance is that of (offset, slope, bend).
template <class Real>
struct BrokenLineStart {
  Real offset;
  Real next_offset;  ///< At the second point.
  Real chord_slope;  ///< From the one to the other.
  Real bend;
  Real chi2;
  std::array<std::array<Real, 3>, 3> covariance;

  /// The covariance of two linear functions of (offset, slope, bend).
  [[nodiscard]] ISOKERN_INLINE Real propagate(const std::array<Real, 3>& f,
                                              const std::array<Real, 3>& g) const {
    Real sum{};
    ISOKERN_UNROLL
    for (int i = 0; i < 3; ++i) {
      sum += f[i] * (covariance[i][0] * g[0] + covariance[i][1] * g[1] + covariance[i][2] * g[2]);
    }
    return sum;
  }
};

template <class Real>
class BrokenLine {
 public:
  struct Measurement {
    Real place;
    Real offset;
    Real variance;
  };

  /// `scattering` is the variance of the angle that a segment adds at each of its ends.
  ISOKERN_INLINE BrokenLine(Measurement first, Measurement second, Real scattering)
      : first_(first),
        second_(second),
        first_scattering_(scattering),
        before_(first),
        middle_(second),
        scattering_(scattering),
        inverse_step_(1 / (second.place - first.place)),
        first_inverse_step_(inverse_step_) {}

  /// Takes the next point, and with it the kink at the last one.
  ISOKERN_INLINE void add(Measurement next, Real scattering) {
    // The kink is back y_before + centre y_middle + ahead y_next.
    const Real back = inverse_step_;
    const Real ahead = 1 / (next.place - middle_.place);
    const Real centre = -(back + ahead);
    // Its covariances with itself and with the two kinks before it.
    const Real own = back * back * before_.variance + centre * centre * middle_.variance +
                     ahead * ahead * next.variance + (scattering_ + scattering);
    const Real with_last = back * (last_.centre * before_.variance + centre * middle_.variance);
    const Real with_earlier = back * last_.back * before_.variance;

    const Real reduced = with_last - with_earlier * last_.factor;
    const Real factor = reduced * last_.weight;
    const Real earlier_factor = with_earlier * earlier_.weight;
    Kink kink{
        back, centre, factor, 1 / (own - factor * reduced - earlier_factor * with_earlier), {}};
    kink.terms[measured] =
        (next.offset - middle_.offset) * ahead - (middle_.offset - before_.offset) * back;
    kink.terms[per_bend] = 0.5 * (next.place - before_.place);
    kink.terms[with_first] = kinks_ == 0 ? back * first_.variance : Real{};
    kink.terms[with_second] =
        kinks_ < 2 ? (kinks_ == 0 ? centre : back) * second_.variance : Real{};
    ISOKERN_UNROLL
    for (int i = 0; i < term_count; ++i) {
      kink.terms[i] -= factor * last_.terms[i] + earlier_factor * earlier_.terms[i];
      ISOKERN_UNROLL
      for (int j = 0; j <= i; ++j) products_[i][j] += kink.weight * kink.terms[i] * kink.terms[j];
    }

    earlier_ = last_;
    last_ = kink;
    before_ = middle_;
    middle_ = next;
    scattering_ = scattering;
    inverse_step_ = ahead;
    ++kinks_;
  }

  /// Unless it `bends`, the bend is held at 0. The slope's variance includes the scattering at the
  /// first point, so that it is the variance of the slope on the way in.
  [[nodiscard]] ISOKERN_INLINE BrokenLineStart<Real> solve(bool bends) const {
    const Real var_bend = bends ? 1 / products_[per_bend][per_bend] : Real{};
    const Real bend = products_[per_bend][measured] * var_bend;
    const auto correction = [&](int point) {
      return products_[point][per_bend] * bend - products_[point][measured];
    };
    const Real offset = first_.offset + correction(with_first);
    const Real next_offset = second_.offset + correction(with_second);

    // For a fixed bend: the covariance of the two offsets, and from it that of offset and slope.
    const Real var_first = first_.variance - products_[with_first][with_first];
    const Real var_second = second_.variance - products_[with_second][with_second];
    const Real cov_offsets = -products_[with_second][with_first];
    const Real inverse = first_inverse_step_;
    const Real cov_slope = (cov_offsets - var_first) * inverse;
    const Real var_slope =
        (var_first + var_second - 2 * cov_offsets) * inverse * inverse + first_scattering_;
    BrokenLineStart<Real> start{
        offset,
        next_offset,
        (next_offset - offset) * inverse,
        bend,
        lanewise([](double chi2) { return max(chi2, 0.0); },
                 products_[measured][measured] - products_[per_bend][measured] * bend),
        {{{var_first, cov_slope, Real{}}, {cov_slope, var_slope, Real{}}, {}}}};

    // And what the error of the bend adds.
    const Real first_per_bend = products_[with_first][per_bend];
    const std::array<Real, 3> moves{first_per_bend,
                                    (products_[with_second][per_bend] - first_per_bend) * inverse -
                                        0.5 * (second_.place - first_.place),
                                    Real{} + 1};
    ISOKERN_UNROLL
    for (int i = 0; i < 3; ++i) {
      ISOKERN_UNROLL
      for (int j = 0; j < 3; ++j) start.covariance[i][j] += moves[i] * moves[j] * var_bend;
    }
    return start;
  }

 private:
  /// Of a kink: its measured value, what a unit of bend adds to it, and its covariances with the
  /// first two measurements.
  enum Term { measured, per_bend, with_first, with_second, term_count };

  struct Kink {
    Real back;
    Real centre;
    Real factor;                         ///< How much of the kink before it was taken out of it.
    Real weight;                         ///< One over its variance, given those before it.
    std::array<Real, term_count> terms;  ///< Likewise given those.
  };

  Measurement first_;
  Measurement second_;
  Real first_scattering_;
  Measurement before_;
  Measurement middle_;
  Real scattering_;    ///< Of the segment between those two.
  Real inverse_step_;  ///< Likewise.
  Real first_inverse_step_;
  int kinks_ = 0;
  Kink last_{};
  Kink earlier_{};
  /// The weighted sums of the terms' products, in the lower triangle.
  std::array<std::array<Real, term_count>, term_count> products_{};
};

}  // namespace isokern::pixel::detail
