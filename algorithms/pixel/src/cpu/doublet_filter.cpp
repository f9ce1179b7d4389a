#include "doublet_filter.hpp"

#include <cstring>
#include <isokern/core/detail/simd.hpp>

namespace isokern::pixel::detail::ISOKERN_SIMD_LEVEL {
namespace {

using Floats = simd::Vector<float>;
using Ints = simd::Vector<std::int32_t>;
using Words = simd::Vector<std::uint32_t>;
constexpr int lanes = simd::width<float>;
using Shorts = simd::Vector<std::int16_t, lanes * sizeof(std::int16_t)>;

template <class Vector>
Vector load(const void* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof(vector));
  return vector;
}

Ints widened(const std::int16_t* from) { return __builtin_convertvector(load<Shorts>(from), Ints); }
Floats magnitude(Floats x) { return Floats(Words(x) & 0x7fffffff); }
Floats least(Floats a, Floats b) { return a < b ? a : b; }
Ints magnitude(Ints x) { return x < 0 ? -x : x; }

/// A bit for each lane in which a comparison is false.
std::uint64_t failing(Ints holds) { return simd::lanes_below(Words(holds), 1); }

float greatest_magnitude(const float* values, Range range) {
  // By their bits, so that a NaN is the greatest.
  std::uint32_t most = 0;
  for (int k = range.begin; k < range.end; ++k) {
    most = max(most, bit_cast<std::uint32_t>(values[k]) & 0x7fffffff);
  }
  return bit_cast<float>(most);
}

/// Each cut is written as a slack, which is positive for a candidate that passes.
template <SizeRule Rule>
class Filter {
 public:
  explicit Filter(const LayerSearch& search)
      : hits_(search.hits),
        max_diphi_(search.pair.max_diphi),
        tolerance_(search.pair.size.tolerance) {
    const auto bound = [&](const float* values) {
      const Range outer{static_cast<int>(search.outer_bins[0]),
                        static_cast<int>(search.outer_bins[phi_bins])};
      return double{greatest_magnitude(values, search.items)} + greatest_magnitude(values, outer);
    };
    const double r = bound(hits_.r);
    const double z = bound(hits_.z);
    const CommonCuts& cuts = search.cuts;
    const double dphi = max_diphi_ * (pi / 32768);
    // Nothing that is used overflows float32 below this.
    is_usable_ = r + z + cuts.max_z0 + sqrt(cuts.diameter_squared) + cuts.length_per_slope < 1e12;
    if (!is_usable_) return;

    max_dr_ = static_cast<float>(min(search.pair.max_dr, 2 * r));
    max_z0_ = static_cast<float>(cuts.max_z0);
    diameter_squared_ = static_cast<float>(cuts.diameter_squared);
    length_per_slope_ = static_cast<float>(cuts.length_per_slope);
    // A slack takes at most ten roundings of 2^-24, of terms whose sizes add up to less than this.
    double terms = max(max(3 * r, cuts.max_z0 * r + r * z),
                       r * r + dphi * dphi * (cuts.diameter_squared + r * r));
    if constexpr (Rule == SizeRule::like_slope) {
      terms = max(terms, cuts.length_per_slope * z + (tolerance_ + 0.5) * r);
      margin_per_length_ = static_cast<float>(0x1p-20 * r);
    }
    margin_ = static_cast<float>(0x1p-20 * terms + 0x1p-60);
  }

  [[nodiscard]] std::uint64_t passing(const PartnerSearch& search, Range candidates) const {
    if (!is_usable_ || candidates.end + lanes > hits_.count) return search.passing(candidates);
    const InnerHit inner = search.inner();
    const float margin = margin_ + margin_per_length_ * static_cast<float>(max(inner.length, 0));
    std::uint64_t fails_maybe = 0;
    std::uint64_t fails_surely = 0;
    for (int k = 0; k < candidates.size(); k += lanes) {
      const Floats slack = least_slack(inner, candidates.begin + k);
      fails_maybe |= failing(slack > margin) << k;
      fails_surely |= failing(slack >= -margin) << k;
    }
    const std::uint64_t all = ~std::uint64_t{0} >> (64 - candidates.size());
    if (((fails_maybe ^ fails_surely) & all) != 0) return search.passing(candidates);
    return ~fails_surely & all;
  }

 private:
  [[nodiscard]] Floats least_slack(const InnerHit& inner, int first) const {
    const auto r = load<Floats>(hits_.r + first);
    const auto z = load<Floats>(hits_.z + first);
    const Ints diphi = Ints(Words(widened(hits_.iphi + first) - inner.iphi) << 16) >> 16;
    const Floats dphi = __builtin_convertvector(diphi, Floats) * static_cast<float>(pi / 32768);
    const Floats dr = r - inner.r;
    Floats slack = least(least(dr, max_dr_ - dr),
                         least(max_z0_ * dr - magnitude(inner.z * r - inner.r * z),
                               dr * dr - dphi * dphi * (diameter_squared_ - inner.r * r)));
    Ints is_out = magnitude(diphi) > max_diphi_;
    if (Rule == SizeRule::like_outer_length && inner.length > 0) {
      const Ints length = widened(hits_.length + first);
      is_out |= (length > 0) & (magnitude(length - inner.length) > tolerance_);
    } else if (Rule == SizeRule::like_slope && inner.length > 0) {
      const Floats excess =
          length_per_slope_ * magnitude(z - inner.z) - static_cast<float>(inner.length) * dr;
      slack = least(slack, (static_cast<float>(tolerance_) + 0.5F) * dr - magnitude(excess));
    }
    return is_out != 0 ? simd::broadcast(-infinity<float>()) : slack;
  }

  HitColumns hits_;
  int max_diphi_;
  int tolerance_;
  bool is_usable_ = false;
  float max_dr_ = 0;
  float max_z0_ = 0;
  float diameter_squared_ = 0;
  float length_per_slope_ = 0;
  float margin_ = 0;
  float margin_per_length_ = 0;
};

template <SizeRule Rule>
void count_each(const LayerSearch& search) {
  const Filter<Rule> filter(search);
  for (int inner = search.items.begin; inner < search.items.end; ++inner) {
    search.count(inner, [&](const PartnerSearch& partners, Range candidates) {
      return filter.passing(partners, candidates);
    });
  }
}

}  // namespace

void count_by_filter(const LayerSearch& search) {
  if (search.items.size() == 0) return;
  switch (search.pair.size.rule) {
    case SizeRule::none: return count_each<SizeRule::none>(search);
    case SizeRule::like_outer_length: return count_each<SizeRule::like_outer_length>(search);
    case SizeRule::like_slope: return count_each<SizeRule::like_slope>(search);
  }
}

}  // namespace isokern::pixel::detail::ISOKERN_SIMD_LEVEL
