#pragma once

// What is done with LU factors: solving, and the determinant.

#include "pivots.hpp"

namespace isokern::linalg::detail {

/// Whether `i` is the lowest member of its cycle in the permutation `order`.
ISOKERN_INLINE bool leads_cycle(const int* order, int i) {
  int member = order[i];
  while (member > i) member = order[member];
  return member == i;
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

    for (int i = team.lane(); i < n; i += Team::lanes) {
      if (!leads_cycle(order, i)) continue;
      const Real displaced = x(i);
      int member = i;
      for (; order[member] != i; member = order[member]) x(member) = x(order[member]);
      x(member) = displaced;
    }
    team.warp_barrier();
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
    for (int k = 0; k < item.size; ++k) {
      const double term = log(static_cast<double>(abs(factors(k, k)))) + lost;
      const double before = sum;
      sum += term;
      lost = term - (sum - before);
      // A cycle of m rows is m - 1 swaps.
      negative ^= (factors(k, k) < 0) == leads_cycle(row_order + item.rows_before, k);
    }
    log_magnitude[item.index] = canonical(static_cast<Real>(sum));
    if (sign == nullptr) return;
    sign[item.index] = is_nan(sum) ? canonical_nan<Real>() : static_cast<Real>(negative ? -1 : 1);
  }
};

}  // namespace isokern::linalg::detail
