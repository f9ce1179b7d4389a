#pragma once

// What is done with LU factors: solving, and the determinant.

#include <isokern/linalg/detail/pivots.hpp>

namespace isokern::linalg::detail {

/// The length of the cycle of `order` whose lowest member is `i`, or 0 if there is none. These add
/// up to `n` if and only if `order` is a permutation.
ISOKERN_INLINE int cycle_led_by(const int* order, int n, int i) {
  int member = order[i];
  int length = 1;
  for (; member > i && member < n && length < n; ++length) member = order[member];
  return member == i ? length : 0;
}

/// A team kernel; a warp takes one right-hand side.
template <class Real>
struct Solve {
  Queue queue;
  Operand<Real> lu;
  const int* row_order;
  Operand<Real> right_sides;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const int columns = right_sides.columns;
    const std::int64_t warps = std::int64_t{team.count()} * team.warps();
    for (std::int64_t task = std::int64_t{team.index()} * team.warps() + team.warp();
         task < queue.count * columns; task += warps) {
      substitute(team, queue[task / columns], static_cast<int>(task % columns));
    }
  }

  template <class Team>
  ISOKERN_INLINE void substitute(const Team& team, const Item& item, int column) const {
    const int n = item.size;
    const int* order = row_order + item.rows_before;
    const Matrix<Real> factors = lu[item];
    const Matrix<Real> all = right_sides[item];
    const auto x = [&](int i) -> Real& { return all(i, column); };
    const auto subtract_column = [&](int k, Real multiple, int begin, int end) {
      for (int i = begin + team.lane(); i < end; i += Team::lanes) {
        x(i) = fma(-factors(i, k), multiple, x(i));
      }
      team.warp_barrier();
    };

    int ordered = 0;
    for (int i = team.lane(); i < n; i += Team::lanes) {
      const int length = cycle_led_by(order, n, i);
      if (length == 0) continue;
      ordered += length;
      const Real displaced = x(i);
      int member = i;
      for (; order[member] != i; member = order[member]) x(member) = x(order[member]);
      x(member) = displaced;
    }
    team.warp_barrier();
    if (team.warp_sum(ordered) != n) {
      for (int i = team.lane(); i < n; i += Team::lanes) x(i) = canonical_nan<Real>();
      return;
    }
    for (int k = 0; k < n; ++k) subtract_column(k, x(k), k + 1, n);
    for (int k = n - 1; k > 0; --k) subtract_column(k, x(k) / factors(k, k), 0, k);
    for (int i = team.lane(); i < n; i += Team::lanes) x(i) = canonical(x(i) / factors(i, i));
  }
};

template <class Real>
struct LogDeterminant {
  Queue queue;
  Operand<Real> lu;
  const int* row_order;
  Real* log_magnitude;
  Real* sign;

  ISOKERN_INLINE void operator()(std::int64_t position) const {
    const Item item = queue[position];
    const Matrix<Real> factors = lu[item];
    double sum = 0;
    double lost = 0;  // By the additions: the terms can be many, and of one sign.
    bool negative = false;
    int ordered = 0;
    for (int k = 0; k < item.size; ++k) {
      const double term = log(static_cast<double>(abs(factors(k, k)))) + lost;
      const double before = sum;
      sum += term;
      lost = term - (sum - before);
      const int length = cycle_led_by(row_order + item.rows_before, item.size, k);
      ordered += length;
      // A cycle of m rows is m - 1 swaps.
      negative ^= (factors(k, k) < 0) == (length != 0);
    }
    if (ordered != item.size) sum = canonical_nan<double>();
    log_magnitude[item.index] = canonical(static_cast<Real>(sum));
    if (sign == nullptr) return;
    sign[item.index] = is_nan(sum) ? canonical_nan<Real>() : static_cast<Real>(negative ? -1 : 1);
  }
};

}  // namespace isokern::linalg::detail
