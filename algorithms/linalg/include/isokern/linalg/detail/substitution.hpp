#pragma once

// What is done with LU factors: solving, and the determinant. `lu(i, j)`, `order(k)` and `x(i)`
// give the entries of the factors, their row order and a right-hand side, wherever those lie.

#include <isokern/linalg/detail/plain_loops.hpp>
#include <isokern/linalg/detail/step.hpp>

namespace isokern::linalg::detail {

/// The length of the cycle of `order` whose lowest member is `i`, or 0 if there is none. These add
/// up to `n` if and only if `order` is a permutation.
template <class Order>
ISOKERN_INLINE int cycle_led_by(const Order& order, int n, int i) {
  int member = order(i);
  int length = 1;
  for (; member > i && member < n && length < n; ++length) member = order(member);
  return member == i ? length : 0;
}

/// The vector lanes of one thread, in place of the TeamLoops of a whole team.
template <class Team>
struct LaneLoops {
  const Team& team;

  template <class Visit>
  ISOKERN_INLINE void for_each(int count, const Visit& visit) const {
    parallel_for(ThreadVectorRange(team, count), [&](int i) { visit(i); });
  }
  template <class Term>
  [[nodiscard]] ISOKERN_INLINE int sum(int count, const Term& term) const {
    int total = 0;
    parallel_reduce(
        ThreadVectorRange(team, count), [&](int i, int& own) { own += term(i); }, total);
    return total;
  }
};

/// Replaces the right-hand side `x` by the solution.
template <class Real, class Loops, class Factors, class Order, class Column>
ISOKERN_INLINE void substitute(const Loops& loops, int n, const Factors& lu, const Order& order,
                               const Column& x) {
  if (loops.sum(n, [&](int i) { return cycle_led_by(order, n, i); }) != n) {
    return loops.for_each(n, [&](int i) { x(i) = canonical_nan<Real>(); });
  }
  loops.for_each(n, [&](int i) {
    if (cycle_led_by(order, n, i) < 2) return;
    const Real displaced = x(i);
    int member = i;
    for (; order(member) != i; member = order(member)) x(member) = x(order(member));
    x(member) = displaced;
  });
  const auto subtract_column = [&](int k, Real multiple, int begin, int end) {
    loops.for_each(end - begin, [&](int s) {
      x(begin + s) = eliminated<Real>(x(begin + s), -lu(begin + s, k), multiple);
    });
  };
  for (int k = 0; k < n; ++k) subtract_column(k, x(k), k + 1, n);
  for (int k = n - 1; k > 0; --k) subtract_column(k, x(k) / lu(k, k), 0, k);
  loops.for_each(n, [&](int i) { x(i) = canonical<Real>(x(i) / lu(i, i)); });
}

/// Both are NaN for a matrix that failed.
template <class Real>
struct LogDeterminant {
  Real log_magnitude;
  Real sign;
};

template <class Real, class Factors, class Order>
ISOKERN_INLINE LogDeterminant<Real> log_determinant_of(int n, const Factors& lu,
                                                       const Order& order) {
  double sum = 0;
  double lost = 0;  // By the additions: the terms can be many, and of one sign.
  bool negative = false;
  int ordered = 0;
  for (int k = 0; k < n; ++k) {
    const double term = log(static_cast<double>(abs(lu(k, k)))) + lost;
    const double before = sum;
    sum += term;
    lost = term - (sum - before);
    const int length = cycle_led_by(order, n, k);
    ordered += length;
    // A cycle of m rows is m - 1 swaps.
    negative ^= (lu(k, k) < 0) == (length != 0);
  }
  if (ordered != n || is_nan(sum)) return {canonical_nan<Real>(), canonical_nan<Real>()};
  return {static_cast<Real>(sum), static_cast<Real>(negative ? -1 : 1)};
}

}  // namespace isokern::linalg::detail
