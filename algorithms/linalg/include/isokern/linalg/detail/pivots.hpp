#pragma once

// How every schedule chooses and judges a pivot.

#include <isokern/linalg/detail/operand.hpp>
#include <limits>

namespace isokern::linalg::detail {

template <class Real>
inline constexpr Real epsilon = std::numeric_limits<Real>::epsilon();
template <class Real>
inline constexpr Real least_normal = std::numeric_limits<Real>::min();

template <class Real>
ISOKERN_INLINE std::uint32_t leading_bits(Real x) {
  if constexpr (sizeof(Real) == 4) {
    return bit_cast<std::uint32_t>(x);
  } else {
    return static_cast<std::uint32_t>(bit_cast<std::uint64_t>(x) >> 32);
  }
}

/// The leading 32 bits of |x|. Their order as integers is that of |x|, with NaN on top, and an
/// integer maximum is the same in any order.
template <class Real>
ISOKERN_INLINE std::uint32_t magnitude(Real x) {
  return leading_bits(x) & 0x7fffffffU;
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
/// number in one word. Ties go to the lower row, and a multiplier can exceed 1 by 2^-13 at most.
inline constexpr int pivot_bits_dropped = 7;

/// A row's claim to be the pivot: the largest key wins, and 0 is no claim.
struct PivotKey {
  template <class Real>
  ISOKERN_INLINE static std::uint64_t of(Real candidate, std::uint32_t row) {
    return std::uint64_t{magnitude(candidate) >> pivot_bits_dropped} << 32 | ~row;
  }
  ISOKERN_INLINE static int row(std::uint64_t key) { return static_cast<int>(~key); }
};

/// Whether check_pivot passes a pivot that must be positive. `T` is a number or a vector.
template <class Real, class T>
ISOKERN_INLINE auto is_usable_pivot(T pivot) {
  return (pivot >= least_normal<Real>)&(pivot < infinity<Real>());
}

/// Whether the leading bits of a number are those of a positive normal one.
template <class Real>
ISOKERN_INLINE bool is_normal(std::uint32_t bits) {
  const std::uint32_t least = leading_bits(least_normal<Real>);
  return bits - least < leading_bits(infinity<Real>()) - least;
}

/// Records in `status` the first pivot that cannot be divided by. Elimination goes on regardless:
/// a failure is rare, and the results are replaced at the end.
template <class Real>
ISOKERN_INLINE void check_pivot(Real pivot, int step, bool must_be_positive, Status& status) {
  if (is_normal<Real>(must_be_positive ? leading_bits(pivot) : magnitude(pivot))) return;
  if (status.failed()) return;
  const Outcome too_small = must_be_positive ? Outcome::not_positive_definite : Outcome::singular;
  status = {is_finite(pivot) ? too_small : Outcome::not_finite, step};
}

/// A code for a verdict. Of several, the largest is that of the first failure, or else a warning.
ISOKERN_INLINE std::uint32_t precedence(Status status) {
  return (status.failed() ? (max_size + 1 - status.step) * 8 : 0) +
         static_cast<int>(status.outcome);
}

ISOKERN_INLINE Status from_precedence(std::uint32_t code) {
  return {static_cast<Outcome>(code % 8), code < 8 ? 0 : max_size + 1 - static_cast<int>(code / 8)};
}

ISOKERN_INLINE Status worse(Status a, Status b) { return precedence(a) < precedence(b) ? b : a; }

/// `x * factor`, with +0 for a zero `x`. Schedules differ in the zeros that they skip or pad with,
/// which can change the sign of a zero and nothing else, so every result passes through here.
template <class Real>
ISOKERN_INLINE Real result(Real x, Real factor = 1) {
  return fma(x, factor, Real{0});
}

}  // namespace isokern::linalg::detail
