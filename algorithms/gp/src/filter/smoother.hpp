#pragma once

// What later readings add to the belief of a filter. No Kokkos here.

#include "filter.hpp"

namespace isokern::gp::detail {

/// What later readings say of the states at one time: the first derivative of their log likelihood
/// by the mean that earlier readings give those states, and minus the second. This is the smoother
/// of Bryson and Frazier, which inverts no matrix, and so needs no noise.
template <class Chain>
struct Hindsight : VectorAndMatrix<Chain> {
  using VectorAndMatrix<Chain>::vector;
  using VectorAndMatrix<Chain>::matrix;

  /// A reading's entry of (K + noise)^-1 (values - mean), and its diagonal entry of that inverse.
  struct Influence {
    double weight;
    double precision;
  };

  ISOKERN_INLINE void retreat(const Chain& chain, const Transition<Chain>& transition) {
    this->transform_by(chain, [&](const auto& x) { transition.apply_transposed(chain, x); });
    this->mirror_lower_triangle(chain);
  }

  /// Moves from just after a reading to just before it. The matrix is multiplied from one side and
  /// then from the other, since the expanded product would cancel where the noise is small.
  ISOKERN_INLINE Influence take_in(const Chain& chain, const Update<Chain>& update) {
    const int states = states_of(chain);
    const auto along_gain = [&](const auto& x) {
      double sum = update.gain[0] * x(0);
      for (int i = 1; i < states; ++i) sum = core::fma(update.gain[i], x(i), sum);
      return sum;
    };
    const auto add_where_observed = [&](double* x, double amount) {
      for (int part = 0; part < chain.parts(); ++part) x[chain.first(part)] += amount;
    };
    const double weight =
        update.surprise * update.precision - along_gain([&](int i) { return vector[i]; });
    add_where_observed(vector, weight);

    double right[Chain::most_states] = {};
    for (int i = 0; i < states; ++i) {
      right[i] = along_gain([&](int j) { return matrix[i][j]; });
      add_where_observed(matrix[i], -right[i]);
    }
    double left[Chain::most_states] = {};
    for (int j = 0; j < states; ++j) left[j] = along_gain([&](int i) { return matrix[i][j]; });
    for (int part = 0; part < chain.parts(); ++part) {
      double* row = matrix[chain.first(part)];
      for (int j = 0; j < states; ++j) row[j] -= left[j];
      add_where_observed(row, update.precision);
    }
    this->mirror_lower_triangle(chain);
    return {weight, update.precision + along_gain([&](int i) { return right[i]; })};
  }
};

/// The function at one time, as later readings refine it. Each takes a square from its variance, as
/// in the dense form.
template <class Chain>
struct FixedPoint {
  double cross[Chain::most_states] = {};  ///< Its covariance with the states.
  Moments moments;                        ///< Less the prior mean.

  ISOKERN_INLINE FixedPoint(const Chain& chain, const Belief<Chain>& belief)
      : moments(belief.function(chain, cross)) {}

  ISOKERN_INLINE void advance(const Chain& chain, const Transition<Chain>& transition) {
    transition.apply(chain, [&](int i) -> double& { return cross[i]; });
  }

  ISOKERN_INLINE void apply(const Chain& chain, const Update<Chain>& update) {
    const double with_reading = observed(chain, cross);
    const double gain = with_reading * update.precision;
    moments = {core::fma(gain, update.surprise, moments.mean),
               eliminate(moments.variance, gain, with_reading)};
    for (int i = 0; i < states_of(chain); ++i)
      cross[i] = eliminate(cross[i], update.gain[i], with_reading);
  }

  /// Whether a Hindsight, whose entries are about the `precision` of a reading, would round no
  /// worse than the prior variance does.
  [[nodiscard]] ISOKERN_INLINE bool is_settled(const Chain& chain, double precision) const {
    double size = 0;
    for (int i = 0; i < states_of(chain); ++i)
      size = core::fma(cross[i] * precision, cross[i], size);
    for (int part = 0; part < chain.parts(); ++part) size -= chain.variance[part];
    return size <= 0;
  }

  /// Takes all remaining readings at once.
  ISOKERN_INLINE void apply(const Chain& chain, const Hindsight<Chain>& hindsight) {
    for (int i = 0; i < states_of(chain); ++i) {
      double row = 0;
      for (int j = 0; j < states_of(chain); ++j)
        row = core::fma(hindsight.matrix[i][j], cross[j], row);
      moments.mean = core::fma(cross[i], hindsight.vector[i], moments.mean);
      moments.variance = eliminate(moments.variance, cross[i], row);
    }
  }
};

}  // namespace isokern::gp::detail
