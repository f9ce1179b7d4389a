#pragma once

// A Matern process as a Markov chain. No Kokkos here.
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

}  // namespace isokern::gp::detail
