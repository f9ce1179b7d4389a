#pragma once

// A Matern process as a Markov chain, and the steps of its Kalman filter and smoother. No Kokkos.
//
// A kernel of d states is a chain of decays: with s = time x rate, dx[i]/ds = x[i + 1] - x[i],
// white noise drives the last state, and the first is the function. Over a gap, the states become A
// x plus noise of covariance Q, where
//   A(i, i + k) = e^-s s^k / k!
//   Q(i, j) = stationary(i, j) P(2 d - 1 - i - j, 2 s)
// and P is the regularised incomplete gamma function. Every entry is positive and found without
// cancellation, which is why readings far closer than the length lose no digits.
// A sum of kernels has all their states side by side, and a reading sees the sum of their firsts.

#include "../arithmetic.hpp"

namespace isokern::gp::detail {

/// The chain of one Matern kernel. Its sizes are constants, so its state lives in registers.
template <int Order>
struct OneMatern {
  static constexpr auto kind = static_cast<FilterKind>(Order);
  static constexpr int most_parts = 1;
  static constexpr int most_states = Order;

  double variance[1];
  double rate[1];

  ISOKERN_INLINE explicit OneMatern(const Prior& prior)
      : variance{prior.variance}, rate{prior.rate} {}

  ISOKERN_INLINE static constexpr int parts() { return 1; }
  /// Where a part's states start; that of the part after the last is their number.
  ISOKERN_INLINE static constexpr int first(int part) { return part * Order; }
};

/// The chain of a sum. A constant is a Matern 1/2 that never decays.
struct SumOfMaterns {
  static constexpr auto kind = FilterKind::sum;
  static constexpr int most_parts = max_filtered_terms;
  static constexpr int most_states = 3 * most_parts;

  double variance[most_parts] = {};
  double rate[most_parts] = {};
  int firsts[most_parts + 1] = {};
  int count;

  ISOKERN_INLINE explicit SumOfMaterns(const Prior& prior) : count(prior.terms->count) {
    for (int part = 0; part < count; ++part) {
      const auto [order, factor] = markov_part(*prior.terms, part);
      variance[part] = prior.terms->variance[part];
      rate[part] = factor < 0 ? 0.0 : prior.terms->factor[factor].rate[0];
      firsts[part + 1] = firsts[part] + order;
    }
  }

  [[nodiscard]] ISOKERN_INLINE int parts() const { return count; }
  [[nodiscard]] ISOKERN_INLINE int first(int part) const { return firsts[part]; }
};

/// Calls `work(std::type_identity<Chain>())` for the chain of a `kind` other than none.
template <class Work>
void with_chain(FilterKind kind, const Work& work) {
  if (kind == FilterKind::matern12) work(std::type_identity<OneMatern<1>>());
  if (kind == FilterKind::matern32) work(std::type_identity<OneMatern<2>>());
  if (kind == FilterKind::matern52) work(std::type_identity<OneMatern<3>>());
  if (kind == FilterKind::sum) work(std::type_identity<SumOfMaterns>());
}

template <class Chain>
ISOKERN_INLINE int states_of(const Chain& chain) {
  return chain.first(chain.parts());
}

/// The covariance of a part's states i >= j, for a variance of 1.
ISOKERN_INLINE constexpr double stationary(int order, int i, int j) {
  if (order == 2) return j == 1 ? 2 : 1;
  if (i < 2) return j == 1 ? 4.0 / 3 : 1;
  return j == 0 ? 2.0 / 3 : j == 1 ? 4.0 / 3 : 8.0 / 3;
}

/// One part over one gap.
struct PartStep {
  double s;
  double a[3];      ///< The first row of A.
  double gamma[5];  ///< P(1, 2 s) to P(5, 2 s).
};

ISOKERN_INLINE PartStep part_step(double gap, double rate) {
  const double s = gap * rate;
  if (!(s <= negligible_exponent)) return {0, {0, 0, 0}, {1, 1, 1, 1, 1}};
  const double kept = decay(s);
  const double x = 2 * s;
  // The terms e^-x x^k / k!, whose sum from k = m on is P(m, x).
  const double t0 = kept * kept;
  const double t1 = t0 * x;
  const double t2 = t1 * s;
  const double t3 = t2 * (x * (1.0 / 3));
  const double t4 = t3 * (0.5 * s);
  const double p5 =
      x < 1 ? t4 * (24 * x) * exponential_series<5, 20>(x) : 1 - (t0 + t1 + t2 + t3 + t4);
  const double p4 = p5 + t4;
  const double p3 = p4 + t3;
  const double p2 = p3 + t2;
  return {s, {kept, kept * s, kept * s * (0.5 * s)}, {p2 + t1, p2, p3, p4, p5}};
}

/// A and Q of a chain over the last gap that it was given; even readings pay for them once.
template <class Chain>
struct Transition {
  PartStep step[Chain::most_parts] = {};
  double gap = -1;

  ISOKERN_INLINE void set(const Chain& chain, double new_gap) {
    if (new_gap == gap) return;
    gap = new_gap;
    for (int part = 0; part < chain.parts(); ++part) step[part] = part_step(gap, chain.rate[part]);
  }

  /// Q for states i >= j of a part, counted from its first.
  [[nodiscard]] ISOKERN_INLINE double noise(const Chain& chain, int part, int i, int j) const {
    const int order = chain.first(part + 1) - chain.first(part);
    return chain.variance[part] * stationary(order, i, j) * step[part].gamma[2 * order - 2 - i - j];
  }

  /// x becomes A x, where `x(i)` refers to entry i.
  template <class Entries>
  ISOKERN_INLINE void apply(const Chain& chain, const Entries& x) const {
    for (int part = 0; part < chain.parts(); ++part) {
      const int end = chain.first(part + 1);
      for (int i = chain.first(part); i < end; ++i) {
        x(i) *= step[part].a[0];
        for (int j = i + 1; j < end; ++j) x(i) = core::fma(step[part].a[j - i], x(j), x(i));
      }
    }
  }

  /// x becomes A' x.
  template <class Entries>
  ISOKERN_INLINE void apply_transposed(const Chain& chain, const Entries& x) const {
    for (int part = 0; part < chain.parts(); ++part) {
      const int first = chain.first(part);
      for (int i = chain.first(part + 1) - 1; i >= first; --i) {
        x(i) *= step[part].a[0];
        for (int j = first; j < i; ++j) x(i) = core::fma(step[part].a[i - j], x(j), x(i));
      }
    }
  }
};

/// A vector and a symmetric matrix over a chain's states.
template <class Chain>
struct VectorAndMatrix {
  double vector[Chain::most_states];
  double matrix[Chain::most_states][Chain::most_states];

  /// The numbers that `store` writes.
  ISOKERN_INLINE static constexpr int size(int states) { return states * (states + 3) / 2; }

  ISOKERN_INLINE void zero(const Chain& chain) {
    for (int i = 0; i < states_of(chain); ++i) {
      vector[i] = 0;
      for (int j = 0; j < states_of(chain); ++j) matrix[i][j] = 0;
    }
  }

  ISOKERN_INLINE void store(const Chain& chain, double* to, std::int64_t step = 1) const {
    for (int i = 0; i < states_of(chain); ++i) {
      to[step * size(i)] = vector[i];
      for (int j = 0; j <= i; ++j) to[step * (size(i) + 1 + j)] = matrix[i][j];
    }
  }

  ISOKERN_INLINE void load(const Chain& chain, const double* from, std::int64_t step = 1) {
    for (int i = 0; i < states_of(chain); ++i) {
      vector[i] = from[step * size(i)];
      for (int j = 0; j <= i; ++j) matrix[i][j] = matrix[j][i] = from[step * (size(i) + 1 + j)];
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
