#pragma once

#include <algorithm>
#include <cstdint>
#include <isokern/core/detail/bits.hpp>
#include <isokern/core/detail/inline.hpp>
#include <span>

namespace isokern {

class ExactSum;

namespace detail {

// A fixed-point number wide enough for any sum of doubles. Limb k counts units of 2^(32 k - 1074);
// its spare upper bits let 2^31 doubles be added before a carry is needed.
inline constexpr int limb_count = 68;
inline constexpr int limb_bits = 32;
inline constexpr std::int64_t limb_mask = 0xffffffff;
/// How many doubles may be added to zeroed limbs, with room left to add two such sums.
inline constexpr std::int64_t limb_headroom = std::int64_t{1} << 29;

/// What a finite double adds to the three limbs that it covers.
struct LimbAmounts {
  int first;
  std::int64_t amounts[3];
};

ISOKERN_INLINE LimbAmounts split_into_limbs(double x) {
  const auto bits = bit_cast<std::uint64_t>(x);
  const auto exponent = static_cast<int>(bits >> 52 & 0x7ff);
  const std::uint64_t hidden_bit = std::uint64_t{1} << 52;
  const std::uint64_t mantissa = (bits & (hidden_bit - 1)) | (exponent != 0 ? hidden_bit : 0);
  const int position = max(exponent, 1) - 1;
  const int limb = position / limb_bits;
  const int shift = position % limb_bits;
  const std::int64_t sign = bits >> 63 != 0 ? -1 : 1;
  return {limb,
          {sign * static_cast<std::int64_t>(mantissa << shift & limb_mask),
           sign * static_cast<std::int64_t>(mantissa << shift >> limb_bits),
           sign * static_cast<std::int64_t>(mantissa >> 1 >> (63 - shift))}};
}

struct TeamSum;

/// The sum that a kernel has left in `limbs`, of at most `limb_headroom` terms.
inline ExactSum sum_of_limbs(std::span<const std::int64_t, limb_count> limbs);

}  // namespace detail

/// A sum of finite doubles that is never rounded until it is read, and so does not depend on the
/// order or the grouping of its terms. It is trivially copyable, works inside kernels, and can be
/// the result of a Kokkos::parallel_reduce over a range. For a team, see team_sum.hpp.
class ExactSum {
 public:
  ISOKERN_FUNCTION ExactSum& operator+=(double term) {
    const detail::LimbAmounts split = detail::split_into_limbs(term);
    for (int k = 0; k < 3; ++k) limbs_[split.first + k] += split.amounts[k];
    if (++uncarried_ == detail::limb_headroom) carry();
    return *this;
  }
  ISOKERN_FUNCTION ExactSum& operator+=(const ExactSum& other) { return add(other, 1); }
  /// Kokkos before 3.7 joins the threads of a reduction through this.
  ISOKERN_FUNCTION void operator+=(const volatile ExactSum& other) volatile {
    ExactSum sum;
    for (int k = 0; k < detail::limb_count; ++k) sum.limbs_[k] = limbs_[k] + other.limbs_[k];
    sum.carry();
    for (int k = 0; k < detail::limb_count; ++k) limbs_[k] = sum.limbs_[k];
    uncarried_ = 0;
  }
  ISOKERN_FUNCTION ExactSum& operator-=(const ExactSum& other) { return add(other, -1); }

  /// The nearest double, ties to even.
  [[nodiscard]] ISOKERN_FUNCTION double value() const {
    ExactSum sum = *this;
    sum.carry();
    if (sum.limbs_[detail::limb_count - 1] >= 0)
      return detail::bit_cast<double>(sum.rounded_bits());
    return detail::bit_cast<double>((ExactSum() -= sum).rounded_bits() | std::uint64_t{1} << 63);
  }

 private:
  friend struct detail::TeamSum;
  friend ExactSum detail::sum_of_limbs(std::span<const std::int64_t, detail::limb_count> limbs);

  ISOKERN_FUNCTION ExactSum& add(const ExactSum& other, std::int64_t sign) {
    for (int k = 0; k < detail::limb_count; ++k) limbs_[k] += sign * other.limbs_[k];
    carry();
    return *this;
  }

  /// Brings every limb into [0, 2^32) but the last, which keeps the sign.
  ISOKERN_FUNCTION void carry() {
    for (int k = 0; k + 1 < detail::limb_count; ++k) {
      limbs_[k + 1] += limbs_[k] >> detail::limb_bits;
      limbs_[k] &= detail::limb_mask;
    }
    uncarried_ = 0;
  }

  /// The bits of the nearest double to a carried sum that is not negative. Integer arithmetic is
  /// beyond the reach of the caller's compiler options and rounding mode.
  [[nodiscard]] ISOKERN_FUNCTION std::uint64_t rounded_bits() const {
    // The 53 bits of a double and the next one, in units of 2^(dropped - 1074).
    constexpr int wanted = 54;
    std::uint64_t leading = 0;
    int dropped = 0;
    bool inexact = false;
    for (int k = detail::limb_count - 1; k >= 0; --k) {
      const auto limb = static_cast<std::uint64_t>(limbs_[k]);
      const int taken = detail::min(detail::limb_bits, wanted - detail::bit_width(leading));
      const int left = detail::limb_bits - taken;
      leading = leading << taken | limb >> left;
      inexact |= limb % (std::uint64_t{1} << left) != 0;
      dropped += left;
    }
    if (detail::bit_width(leading) < wanted) return leading;
    const bool up = (leading & 1) != 0 && (inexact || (leading & 2) != 0);
    // The leading bit, and any carry out of the rounding, add to the exponent.
    const std::uint64_t exponent = detail::min(dropped + 1, 0x7ff);
    return detail::min((exponent << 52) + (leading >> 1) + (up ? 1 : 0),
                       std::uint64_t{0x7ff} << 52);
  }

  std::int64_t limbs_[detail::limb_count] = {};
  std::int64_t uncarried_ = 0;
};

inline ExactSum detail::sum_of_limbs(std::span<const std::int64_t, limb_count> limbs) {
  ExactSum sum;
  std::copy(limbs.begin(), limbs.end(), sum.limbs_);
  sum.carry();
  return sum;
}

}  // namespace isokern
