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
#ifdef __CUDACC__
__host__ __device__
#endif
    inline __attribute__((noinline)) void spill(SharedLimbs to, double x) {
  split_into_limbs(x, [to](int limb, std::int64_t amount) {
    if (amount != 0) atomic_add(to.limbs + limb, to.multiple * amount);
  });
}

/// One thread's share of a sum, as three doubles whose total is exact. No partial sum may overflow.
class RunningSum {
 public:
  ISOKERN_INLINE void add(double x, SharedLimbs overflow) {
    x = absorb(middle_, absorb(high_, x));
    if (x == 0) return;
    x = absorb(low_, x);
    if (x != 0) spill(overflow, x);
  }

  /// Adds the sums of all lanes of the warp to `to`, in at most three terms a lane.
  template <class Team>
  ISOKERN_INLINE void flush(const Team& team, SharedLimbs to) {
    ISOKERN_NO_UNROLL
    for (int step = Team::lanes / 2; step > 0; step /= 2) {
      const RunningSum other = team.shuffle(*this, team.lane() ^ step);
      if (team.lane() >= step) continue;
      add(other.high_, to);
      add(other.middle_, to);
      if (other.low_ != 0) add(other.low_, to);
    }
    if (team.lane() != 0) return;
    if (high_ != 0) spill(to, high_);
    if (middle_ != 0) spill(to, middle_);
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
  double middle_ = 0;
  double low_ = 0;
};

}  // namespace isokern::detail
