#pragma once

// How every schedule chooses and judges a pivot.

#include <limits>

#include "operand.hpp"

namespace isokern::linalg::detail {

/// The leading 32 bits of |x|. Their order as integers is that of |x|, with NaN on top, and an
/// integer maximum is the same in any order.
template <class Real>
ISOKERN_INLINE std::uint32_t magnitude(Real x) {
  if constexpr (sizeof(Real) == 4) {
    return bit_cast<std::uint32_t>(x) & 0x7fffffffU;
  } else {
    return static_cast<std::uint32_t>(bit_cast<std::uint64_t>(x) >> 32) & 0x7fffffffU;
  }
}

template <class Real>
ISOKERN_INLINE Real from_magnitude(std::uint32_t bits) {
  if constexpr (sizeof(Real) == 4) {
    return bit_cast<Real>(bits);
  } else {
    return bit_cast<Real>(std::uint64_t{bits} << 32);
  }
}

/// Pivots are compared without this many low bits of their magnitude, which leaves room for the row
/// number in one word. A multiplier can then exceed 1 by 2^-13 at most.
inline constexpr int pivot_bits_dropped = 7;

/// A row's claim to be the pivot: the largest key wins, so ties go to the lower row. 0 is no claim.
/// 32-bit keys serve up to 255 rows.
template <class Key>
struct PivotKey {
  static constexpr int row_bits = 8 * sizeof(Key) - (31 - pivot_bits_dropped);
  static constexpr Key row_mask = (Key{1} << row_bits) - 1;

  template <class Real>
  ISOKERN_INLINE static Key of(Real candidate, int row) {
    return Key{magnitude(candidate) >> pivot_bits_dropped} << row_bits | (row_mask - row);
  }
  ISOKERN_INLINE static int row(Key key) { return static_cast<int>(~key & row_mask); }
};

/// Records in `status` the first pivot that cannot be divided by. Elimination goes on regardless:
/// a failure is rare, and the results are replaced at the end.
template <class Real>
ISOKERN_INLINE void judge_pivot(Real pivot, int step, bool must_be_positive, Status& status) {
  const Real size = must_be_positive ? pivot : abs(pivot);
  if (size >= std::numeric_limits<Real>::min() && size < infinity<Real>()) return;
  if (status.failed()) return;
  const Outcome too_small = must_be_positive ? Outcome::not_positive_definite : Outcome::singular;
  status = {is_finite(pivot) ? too_small : Outcome::not_finite, step};
}

/// `x * factor`, with +0 for a zero `x`. Schedules differ in the zeros that they skip or pad with,
/// which can change the sign of a zero and nothing else, so every result passes through here.
template <class Real>
ISOKERN_INLINE Real result(Real x, Real factor = 1) {
  return fma(x, factor, Real{0});
}

}  // namespace isokern::linalg::detail
