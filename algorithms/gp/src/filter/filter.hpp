#pragma once

// The Kalman filter of a chain. No Kokkos here.

#include "chain.hpp"

namespace isokern::gp::detail {

/// A vector and a symmetric matrix over a chain's states.
template <class Chain>
struct VectorAndMatrix {
  double vector[Chain::most_states];
  double matrix[Chain::most_states][Chain::most_states];

  ISOKERN_INLINE void zero(const Chain& chain) {
    for (int i = 0; i < states_of(chain); ++i) {
      vector[i] = 0;
      for (int j = 0; j < states_of(chain); ++j) matrix[i][j] = 0;
    }
  }

  /// Writes `belief_size` numbers.
  ISOKERN_INLINE void store(const Chain& chain, double* to, std::int64_t step = 1) const {
    for (int i = 0; i < states_of(chain); ++i) {
      to[step * belief_size(i)] = vector[i];
      for (int j = 0; j <= i; ++j) to[step * (belief_size(i) + 1 + j)] = matrix[i][j];
    }
  }

  ISOKERN_INLINE void load(const Chain& chain, const double* from, std::int64_t step = 1) {
    for (int i = 0; i < states_of(chain); ++i) {
      vector[i] = from[step * belief_size(i)];
      for (int j = 0; j <= i; ++j)
        matrix[i][j] = matrix[j][i] = from[step * (belief_size(i) + 1 + j)];
    }
  }

  /// With `transform(x)` as one of a Transition's two, the vector becomes M v, and the lower
  /// triangle that of M X M'.
  template <class Transform>
  ISOKERN_INLINE void transform_by(const Chain& chain, const Transform& transform) {
    transform([&](int i) -> double& { return vector[i]; });
    for (int j = 0; j < states_of(chain); ++j)
      transform([&](int i) -> double& { return matrix[i][j]; });
    for (int i = 0; i < states_of(chain); ++i)
      transform([&](int j) -> double& { return matrix[i][j]; });
  }

  ISOKERN_INLINE void mirror_lower_triangle(const Chain& chain) {
    for (int i = 0; i < states_of(chain); ++i) {
      for (int j = 0; j < i; ++j) matrix[j][i] = matrix[i][j];
    }
  }
};

/// What a reading sees of `x`, an array over the states.
template <class Chain>
ISOKERN_INLINE double observed(const Chain& chain, const double* x) {
  double sum = x[0];
  for (int part = 1; part < chain.parts(); ++part) sum += x[chain.first(part)];
  return sum;
}

/// How one reading changes the states.
template <class Chain>
struct Update {
  double gain[Chain::most_states];
  double precision;  ///< 1 over the variance of its forecast, with the noise.
  double surprise;   ///< Its value less that forecast.
};

/// The mean and the covariance of the states, given some readings.
template <class Chain>
struct Belief : VectorAndMatrix<Chain> {
  using VectorAndMatrix<Chain>::vector;
  using VectorAndMatrix<Chain>::matrix;

  ISOKERN_INLINE void advance(const Chain& chain, const Transition<Chain>& transition) {
    this->transform_by(chain, [&](const auto& x) { transition.apply(chain, x); });
    for (int part = 0; part < chain.parts(); ++part) {
      const int first = chain.first(part);
      for (int i = first; i < chain.first(part + 1); ++i) {
        for (int j = first; j <= i; ++j)
          matrix[i][j] += transition.noise(chain, part, i - first, j - first);
      }
    }
    this->mirror_lower_triangle(chain);
  }

  /// Of the function less the prior mean. `cross` gets its covariance with each state.
  ISOKERN_INLINE Moments function(const Chain& chain, double* cross) const {
    for (int i = 0; i < states_of(chain); ++i) cross[i] = observed(chain, matrix[i]);
    return {observed(chain, vector), observed(chain, cross)};
  }

  [[nodiscard]] ISOKERN_INLINE Moments function(const Chain& chain) const {
    double cross[Chain::most_states] = {};
    return function(chain, cross);
  }

  /// For a reading that lies `deviation` above the prior mean.
  [[nodiscard]] ISOKERN_INLINE Update<Chain> update_for(const Chain& chain, double deviation,
                                                        double noise) const {
    Update<Chain> update{};
    const Moments forecast = function(chain, update.gain);
    update.precision = 1 / (forecast.variance + noise);
    update.surprise = deviation - forecast.mean;
    for (int i = 0; i < states_of(chain); ++i) update.gain[i] *= update.precision;
    return update;
  }

  ISOKERN_INLINE void apply(const Chain& chain, const Update<Chain>& update) {
    double cross[Chain::most_states] = {};
    function(chain, cross);
    for (int i = 0; i < states_of(chain); ++i) {
      vector[i] = core::fma(update.gain[i], update.surprise, vector[i]);
      for (int j = 0; j <= i; ++j) matrix[i][j] = eliminate(matrix[i][j], update.gain[i], cross[j]);
    }
    this->mirror_lower_triangle(chain);
  }
};

/// A filter as it runs through a sensor's readings in order of time.
template <class Chain>
class Filter {
 public:
  Chain chain;
  Belief<Chain> belief;
  Transition<Chain> transition;
  Evidence evidence;
  /// That of `belief`. From the infinite past, the first step leads to the prior.
  double time = -core::infinity<double>();

  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only the states in use are set.
  ISOKERN_INLINE explicit Filter(const Prior& prior)
      : chain(prior), noise_(prior.noise), mean_(prior.mean) {
    belief.zero(chain);
    for (int part = 0; part < chain.parts(); ++part) rounding_ += 0x1p-41 * chain.variance[part];
  }

  ISOKERN_INLINE void advance_to(double later) {
    transition.set(chain, later - time);
    belief.advance(chain, transition);
    time = later;
  }

  /// These two leave the filter where it is.
  ISOKERN_INLINE Belief<Chain> belief_at(double later) {
    Belief<Chain> ahead = belief;
    transition.set(chain, later - time);
    ahead.advance(chain, transition);
    return ahead;
  }
  ISOKERN_INLINE Moments forecast_at(double later) {
    return with_mean(belief_at(later).function(chain));
  }

  [[nodiscard]] ISOKERN_INLINE Moments with_mean(const Moments& moments) const {
    return {mean_ + moments.mean, moments.variance};
  }

  [[nodiscard]] ISOKERN_INLINE Update<Chain> update_for(double value, double own_noise) const {
    return belief.update_for(chain, value - mean_, noise_ + own_noise);
  }

  /// Takes in a reading at the present time. After a failure the belief means nothing.
  ISOKERN_INLINE Status observe(double value, double own_noise) {
    if (!is_finite_reading({{time}}, value, own_noise)) return Status::not_finite;
    const Update<Chain> update = update_for(value, own_noise);
    if (!(update.precision > 0 && update.precision * rounding_ < 1))
      return Status::not_positive_definite;
    const double reciprocal = core::sqrt(update.precision);
    const double weight = update.surprise * reciprocal;
    if (!core::is_finite(weight * weight)) return Status::not_finite;
    evidence.add(reciprocal, weight, 0);
    belief.apply(chain, update);
    return Status::ok;
  }

 private:
  double noise_;
  double mean_;
  double rounding_ = 0;  ///< A forecast's variance must exceed it, as a first dense pivot must.
};

}  // namespace isokern::gp::detail
