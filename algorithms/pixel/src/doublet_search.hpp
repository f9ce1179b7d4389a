#pragma once

// The search for doublets, as the source of an Expansion whose items are inner hits. Each layer
// pair of each event has the same number of parts.

#include <isokern/core/detail/math.hpp>

#include "expansion.hpp"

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

  /// Block b leaves its outcome at `memo[b x stride]`.
  [[nodiscard]] ISOKERN_INLINE std::uint32_t count(std::uint64_t* memo, std::int64_t stride) const {
    std::uint32_t partners = 0;
    each_block([&](int block, Range candidates) {
      const std::uint64_t bits = passing(candidates);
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
  /// Not positive if the size cuts spare this hit.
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

  /// A bit for each of at most 64 candidates.
  [[nodiscard]] ISOKERN_INLINE std::uint64_t passing(Range candidates) const {
    if (pair_.size.rule == SizeRule::none) return passing<SizeRule::none>(candidates);
    if (pair_.size.rule == SizeRule::like_slope) return passing<SizeRule::like_slope>(candidates);
    return passing<SizeRule::like_outer_length>(candidates);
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

struct DoubletSource {
  HitColumns hits;
  const PairPlan* plans;
  int pairs;
  int parts_a_search;
  CommonCuts cuts;
  std::uint64_t* memos;  ///< At (row x PartnerSearch::memos + block) x hits + inner hit.
  int rows;
  DoubletRun* runs;  ///< At inner hit x rows + row. Between the passes, `end` is the count.
  std::int64_t* pair_offsets;
  Doublet* doublets;

  struct Part {
    const DoubletSource& source;
    Range items;
    PairPlan pair;
    const std::uint32_t* outer_bins;
    std::uint64_t* memos;
    int index;
    bool is_last;

    [[nodiscard]] ISOKERN_INLINE PartnerSearch search_from(int inner) const {
      return {source.hits, outer_bins, pair, source.cuts, inner};
    }

    [[nodiscard]] ISOKERN_INLINE DoubletRun& run_of(int inner) const {
      return source.runs[std::int64_t{inner} * source.rows + pair.row];
    }

    [[nodiscard]] ISOKERN_INLINE std::int64_t count(int inner) const {
      return run_of(inner).end = search_from(inner).count(memos + inner, source.hits.count);
    }

    [[nodiscard]] ISOKERN_INLINE std::int64_t recount(int inner) const { return run_of(inner).end; }

    [[nodiscard]] ISOKERN_INLINE std::int64_t write(int inner, std::int64_t place) const {
      const std::uint32_t partners = run_of(inner).end;
      if (partners != 0) {
        search_from(inner).write(memos + inner, source.hits.count, inner, source.doublets + place);
      }
      const auto begin = static_cast<std::uint32_t>(place);
      run_of(inner) = {begin, begin + partners};
      return partners;
    }

    ISOKERN_INLINE void placed(std::int64_t begin, std::int64_t end) const {
      std::int64_t* offsets = source.pair_offsets + index / source.parts_a_search;
      if (index % source.parts_a_search == 0) offsets[0] = begin;
      if (is_last) offsets[1] = end;
    }
  };

  [[nodiscard]] ISOKERN_INLINE Part part(int index, int parts) const {
    const int search = index / parts_a_search;
    const PairPlan pair = plans[search % pairs];
    const std::uint32_t* event = hits.bin_offsets + search / pairs * hits.layers * phi_bins;
    const std::uint32_t* inner_bins = event + pair.inner * phi_bins;
    const Range layer{static_cast<int>(inner_bins[0]), static_cast<int>(inner_bins[phi_bins])};
    return {*this,
            items_of_part(layer, index % parts_a_search, parts_a_search),
            pair,
            event + pair.outer * phi_bins,
            memos + std::int64_t{pair.row} * PartnerSearch::memos * hits.count,
            index,
            index == parts - 1};
  }
};

}  // namespace isokern::pixel::detail
