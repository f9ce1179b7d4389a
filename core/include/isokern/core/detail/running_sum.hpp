#pragma once

// How a kernel contributes to an ExactSum: each thread adds in registers, without error, and only
// what they cannot hold goes to the limbs in memory.

#include <cstdint>
#include <isokern/core/detail/inline.hpp>
#include <isokern/core/detail/intrinsics.hpp>
#include <isokern/core/exact_sum.hpp>

namespace isokern::detail {

/// Limbs that many threads add to, each term `multiple` times: -1 takes a contribution back.
struct SharedLimbs {
  std::int64_t* limbs;
  std::int64_t multiple = 1;
};

/// Out of line, since it is rare and would be copied into every addition.
ISOKERN_OUT_OF_LINE void spill(SharedLimbs to, double x) {
  const LimbAmounts split = split_into_limbs(x);
  ISOKERN_UNROLL
  for (int k = 0; k < 3; ++k) {
    const std::int64_t amount = split.amounts[k];
    if (amount != 0) atomic_add(as_base(to.limbs) + split.first + k, to.multiple * amount);
  }
}

/// One thread's share of a sum, as three doubles whose total is exact. No partial sum may overflow.
class RunningSum {
 public:
  ISOKERN_INLINE void add(double x, SharedLimbs overflow) {
    x = absorb(low_, absorb(high_, x));
    if (x != 0) spill(overflow, x);
  }

  /// Adds `term(x)` for each of `values`. All lanes of the warp call this together.
  template <class Team, int Count, class Term>
  ISOKERN_INLINE void add_each(const Team& team, const double (&values)[Count], const Term& term,
                               SharedLimbs overflow) {
    // No branch between terms, so that their chains of additions overlap.
    double left[Count];
    bool finished = true;
    ISOKERN_UNROLL
    for (int k = 0; k < Count; ++k) {
      left[k] = absorb(low_, absorb(high_, term(values[k])));
      finished &= left[k] == 0;
    }
    if (!team.any(!finished)) return;
    // A lane keeps one remainder waiting, and the warp spills together: lanes that part in a
    // branch with atomics stay apart.
    ISOKERN_UNROLL
    for (const double x : left) {
      if (team.any(x != 0 && waiting_ != 0)) {
        spill(overflow, waiting_);
        waiting_ = 0;
      }
      if (x != 0) waiting_ = x;
    }
  }

  /// Adds the sums of all lanes of the warp to `to`, in at most three terms a lane.
  template <class Team>
  ISOKERN_INLINE void flush(const Team& team, SharedLimbs to) {
    spill(to, waiting_);
    ISOKERN_NO_UNROLL
    for (int step = Team::lanes / 2; step > 0; step /= 2) {
      const RunningSum other = team.shuffle(*this, team.lane() ^ step);
      if (team.lane() < step) {
        add(other.high_, to);
        add(other.low_, to);
      }
    }
    if (team.lane() == 0) empty_into(to);
  }

  /// Adds this thread's sum to `to`, in at most two terms. It must have come from `add` alone.
  ISOKERN_INLINE void empty_into(SharedLimbs to) const {
    if (high_ != 0) spill(to, high_);
    if (low_ != 0) spill(to, low_);
  }

 private:
  /// Adds `x` to `sum` and returns the rounding error (Knuth's two-sum).
  ISOKERN_INLINE static double absorb(double& sum, double x) {
    const double before = sum;
    sum = before + x;
    const double taken = sum - before;
    return (before - (sum - taken)) + (x - taken);
  }

  double high_ = 0;
  double low_ = 0;
  double waiting_ = 0;
};

}  // namespace isokern::detail
