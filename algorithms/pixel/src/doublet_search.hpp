#pragma once

// The search for the doublets of one layer pair in one event.

#include <isokern/core/detail/intrinsics.hpp>
#include <isokern/core/detail/math.hpp>

#include "indexing.hpp"

namespace isokern::pixel::detail {

/// What the length of the inner cluster must resemble.
enum class SizeRule { none, like_outer_length, like_slope };

struct SizePlan {
  SizeRule rule;
  int min_length;
  int tolerance;
  int exempts_inner_ladders;
};

struct PairPlan {
  int inner;
  int outer;
  int max_diphi;
  int row;  ///< Differs among the pairs that have one inner layer.
  double min_z;
  double max_z;
  double max_dr;
  SizePlan size;
};

struct CommonCuts {
  double max_z0;
  double diameter_squared;
  double length_per_slope;
};

struct HitColumns {
  const std::uint32_t* bin_offsets;
  const float* z;
  const float* r;
  const std::int16_t* iphi;
  const std::int16_t* length;
  const std::uint32_t* module;
  int count;
  int layers;
};

struct InnerHit {
  float z;
  float r;
  int iphi;
  int length;  ///< Not positive if the size cuts spare this hit.
};

/// One inner hit's search of an outer layer.
class PartnerSearch {
 public:
  /// Candidates are tested in blocks of this many, one bit each.
  static constexpr int block_size = 64;
  /// The outcome of so many blocks is kept for writing, which is all that most searches have.
  static constexpr int memos = 2;

  /// `bins` are the outer layer's offsets.
  ISOKERN_INLINE PartnerSearch(const HitColumns& hits, const std::uint32_t* bins,
                               const PairPlan& pair, const CommonCuts& cuts, int inner)
      : hits_(hits),
        pair_(pair),
        cuts_(cuts),
        z_(hits.z[inner]),
        r_(hits.r[inner]),
        iphi_(hits.iphi[inner]),
        length_(length_to_test(inner)) {
    if (!(pair.min_z <= z_ && z_ <= pair.max_z)) return;
    if (length_ > 0 && length_ < pair.size.min_length) return;
    // Bins are counted from one turn below -pi, so that they are never negative.
    constexpr int bin_width = 65536 / phi_bins;
    const int low = (iphi_ + 98304 - pair.max_diphi) / bin_width;
    const int count = min((iphi_ + 98304 + pair.max_diphi) / bin_width - low + 1, phi_bins);
    const int first = low % phi_bins;
    const auto start = [&](int bin) { return static_cast<int>(bins[bin]); };
    window_ = {start(first), start(min(first + count, phi_bins))};
    if (first + count > phi_bins) wrapped_ = {start(0), start(first + count - phi_bins)};
  }

  [[nodiscard]] ISOKERN_INLINE InnerHit inner() const {
    return {static_cast<float>(z_), static_cast<float>(r_), iphi_, length_};
  }

  /// A bit for each of a block of candidates.
  [[nodiscard]] ISOKERN_INLINE std::uint64_t passing(Range candidates) const {
    if (pair_.size.rule == SizeRule::none) return passing<SizeRule::none>(candidates);
    if (pair_.size.rule == SizeRule::like_slope) return passing<SizeRule::like_slope>(candidates);
    return passing<SizeRule::like_outer_length>(candidates);
  }

  /// Block b leaves its outcome at `memo[b x stride]`. `test(*this, candidates)` is as `passing`.
  template <class Test>
  [[nodiscard]] ISOKERN_INLINE std::uint32_t count(std::uint64_t* memo, std::int64_t stride,
                                                   const Test& test) const {
    std::uint32_t partners = 0;
    each_block([&](int block, Range candidates) {
      const std::uint64_t bits = test(*this, candidates);
      if (block < memos) memo[block * stride] = bits;
      partners += count_bits(bits);
    });
    return partners;
  }

  ISOKERN_INLINE void write(const std::uint64_t* memo, std::int64_t stride, std::uint32_t inner,
                            Doublet* doublets) const {
    each_block([&](int block, Range candidates) {
      each_bit(block < memos ? memo[block * stride] : passing(candidates), [&](int k) {
        *doublets++ = {inner, static_cast<std::uint32_t>(candidates.begin + k)};
      });
    });
  }

 private:
  [[nodiscard]] ISOKERN_INLINE int length_to_test(int inner) const {
    constexpr int modules_a_ladder = 8;
    if (pair_.size.rule == SizeRule::none) return 0;
    if (pair_.size.exempts_inner_ladders != 0 && hits_.module[inner] / modules_a_ladder % 2 == 1)
      return 0;
    return hits_.length[inner];
  }

  /// Calls `visit(block, candidates)`, in ascending order.
  template <class Visit>
  ISOKERN_INLINE void each_block(const Visit& visit) const {
    bool in_window = wrapped_.size() == 0;
    Range rest = in_window ? window_ : wrapped_;
    for (int block = 0; rest.begin < rest.end; ++block) {
      visit(block, Range{rest.begin, min(rest.end, rest.begin + block_size)});
      rest.begin += block_size;
      if (rest.begin < rest.end || in_window) continue;
      in_window = true;
      rest = window_;
    }
  }

  /// Has no branches, so that a CPU can test a block of candidates at once.
  template <SizeRule Rule>
  [[nodiscard]] ISOKERN_INLINE bool passes(int outer) const {
    const double z = hits_.z[outer];
    const double r = hits_.r[outer];
    const int diphi = static_cast<std::int16_t>(hits_.iphi[outer] - iphi_);
    const double dphi = diphi * (pi / 32768);
    const double dr = r - r_;
    bool sized = true;
    if constexpr (Rule == SizeRule::like_outer_length) {
      const int length = hits_.length[outer];
      sized = (length_ <= 0) | (length <= 0) |
              (max(length - length_, length_ - length) <= pair_.size.tolerance);
    } else if constexpr (Rule == SizeRule::like_slope) {
      // The length that the slope predicts, times dr.
      const double predicted = cuts_.length_per_slope * abs(z - z_);
      const double slack = pair_.size.tolerance + 0.5;
      sized = (length_ <= 0) |
              (((length_ - slack) * dr <= predicted) & (predicted < (length_ + slack) * dr));
    }
    return (max(diphi, -diphi) <= pair_.max_diphi) & (dr >= 0) & (dr <= pair_.max_dr) &
           (abs(z_ * r - r_ * z) <= cuts_.max_z0 * dr) &
           (dphi * dphi * (cuts_.diameter_squared - r_ * r) <= dr * dr) & sized;
  }

  template <SizeRule Rule>
  [[nodiscard]] ISOKERN_INLINE std::uint64_t passing(Range candidates) const {
    std::uint64_t bits = 0;
    int k = 0;
    if constexpr (!in_gpu_code) {
      constexpr int block = 16;
      for (; k < candidates.size() && candidates.begin + k + block <= hits_.count; k += block) {
        std::uint32_t found = 0;
        for (int i = 0; i < block; ++i)
          found |= std::uint32_t{passes<Rule>(candidates.begin + k + i)} << i;
        bits |= std::uint64_t{found & ((1U << min(candidates.size() - k, block)) - 1)} << k;
      }
    }
    ISOKERN_UNROLL_BY_4
    for (; k < candidates.size(); ++k)
      bits |= std::uint64_t{passes<Rule>(candidates.begin + k)} << k;
    return bits;
  }

  const HitColumns& hits_;
  const PairPlan& pair_;
  const CommonCuts& cuts_;
  double z_;
  double r_;
  int iphi_;
  int length_;
  Range window_{0, 0};
  Range wrapped_{0, 0};  ///< Where the window goes on from -pi; these hits come before it.
};

/// The searches from some inner hits of a layer pair.
struct LayerSearch {
  const HitColumns& hits;
  const CommonCuts& cuts;
  Range items;
  PairPlan pair;
  const std::uint32_t* outer_bins;
  std::uint64_t* memos;  ///< At block x hits + inner hit.
  DoubletRun*
      runs;  ///< At inner hit x rows + row. Until it is written, a run's `end` is its count.
  int rows;

  [[nodiscard]] ISOKERN_INLINE PartnerSearch from(int inner) const {
    return {hits, outer_bins, pair, cuts, inner};
  }

  [[nodiscard]] ISOKERN_INLINE DoubletRun& run_of(int inner) const {
    return runs[std::int64_t{inner} * rows + pair.row];
  }

  template <class Test>
  ISOKERN_INLINE void count(int inner, const Test& test) const {
    run_of(inner).end = from(inner).count(memos + inner, hits.count, test);
  }
};

}  // namespace isokern::pixel::detail
