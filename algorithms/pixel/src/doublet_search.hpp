#pragma once

// Doublets take two passes, one to count and one to write, so they need no cap and no atomics. Each
// layer pair of each event is cut into parts; a warp takes a part, and each lane an inner hit.

#include <isokern/core/detail/math.hpp>

#include "indexing.hpp"

namespace isokern::pixel::detail {

struct PairPlan {
  LayerPair cuts;
  int memo_row;  ///< Differs among the pairs that have one inner layer.
};

struct HitColumns {
  const std::uint32_t* bin_offsets;
  const float* z;
  const float* r;
  const std::int16_t* iphi;
  int count;
  int layers;
};

/// One inner hit's search of an outer layer.
class PartnerSearch {
 public:
  /// How many candidates a memo covers, one bit each.
  static constexpr int memo_size = 64;

  /// `bins` are the outer layer's offsets.
  ISOKERN_INLINE PartnerSearch(const HitColumns& hits, const std::uint32_t* bins,
                               const LayerPair& cuts, const DoubletOptions& options, int inner)
      : hits_(hits),
        z_(hits.z[inner]),
        r_(hits.r[inner]),
        iphi_(hits.iphi[inner]),
        max_diphi_(min(cuts.max_diphi, 32768)),
        max_dr_(cuts.max_dr),
        max_z0_(options.max_z0),
        diameter_squared_(4 * options.min_radius * options.min_radius) {
    if (!(cuts.min_z <= z_ && z_ <= cuts.max_z)) return;
    // Bins are counted from one turn below -pi, so that they are never negative.
    constexpr int bin_width = 65536 / phi_bins;
    const int low = (iphi_ + 98304 - max_diphi_) / bin_width;
    const int count = min((iphi_ + 98304 + max_diphi_) / bin_width - low + 1, phi_bins);
    const int first = low % phi_bins;
    const auto start = [&](int bin) { return static_cast<int>(bins[bin]); };
    window_ = {start(first), start(min(first + count, phi_bins))};
    if (first + count > phi_bins) wrapped_ = {start(0), start(first + count - phi_bins)};
  }

  /// Which of the window's first candidates pass: all that most searches need to know.
  template <bool Simd>
  [[nodiscard]] ISOKERN_INLINE std::uint64_t make_memo() const {
    return passing<Simd>({window_.begin, min(window_.end, window_.begin + memo_size)});
  }

  /// Calls `visit(first, bits)`, in ascending order; hit first + k is a partner if bit k is set.
  template <bool Simd, class Visit>
  ISOKERN_INLINE void each_block(std::uint64_t memo, const Visit& visit) const {
    const auto search = [&](Range rest) {
      for (; rest.begin < rest.end; rest.begin += memo_size) {
        visit(rest.begin, passing<Simd>({rest.begin, min(rest.end, rest.begin + memo_size)}));
      }
    };
    search(wrapped_);
    visit(window_.begin, memo);
    search({window_.begin + memo_size, window_.end});
  }

 private:
  /// Has no branches, so that a CPU can test a block of candidates at once.
  [[nodiscard]] ISOKERN_INLINE bool passes(int outer) const {
    const double z = hits_.z[outer];
    const double r = hits_.r[outer];
    const int diphi = static_cast<std::int16_t>(hits_.iphi[outer] - iphi_);
    const double dphi = diphi * (pi / 32768);
    const double dr = r - r_;
    return (max(diphi, -diphi) <= max_diphi_) & (dr >= 0) & (dr <= max_dr_) &
           (abs(z_ * r - r_ * z) <= max_z0_ * dr) &
           (dphi * dphi * (diameter_squared_ - r_ * r) <= dr * dr);
  }

  /// A bit for each of at most 64 candidates.
  template <bool Simd>
  [[nodiscard]] ISOKERN_INLINE std::uint64_t passing(Range candidates) const {
    std::uint64_t bits = 0;
    int k = 0;
    if constexpr (Simd) {
      constexpr int block = 16;
      for (; k < candidates.size() && candidates.begin + k + block <= hits_.count; k += block) {
        std::uint32_t found = 0;
        for (int i = 0; i < block; ++i)
          found |= std::uint32_t{passes(candidates.begin + k + i)} << i;
        bits |= std::uint64_t{found & ((1U << min(candidates.size() - k, block)) - 1)} << k;
      }
    }
    for (; k < candidates.size(); ++k) bits |= std::uint64_t{passes(candidates.begin + k)} << k;
    return bits;
  }

  const HitColumns& hits_;
  double z_;
  double r_;
  int iphi_;
  int max_diphi_;
  double max_dr_;
  double max_z0_;
  double diameter_squared_;
  Range window_{0, 0};
  Range wrapped_{0, 0};  ///< Where the window goes on from -pi; these hits come before it.
};

ISOKERN_INLINE int count_bits(std::uint64_t bits) {
  return popcount(static_cast<std::uint32_t>(bits)) +
         popcount(static_cast<std::uint32_t>(bits >> 32));
}

template <bool Writing>
struct SearchDoublets {
  HitColumns hits;
  const PairPlan* plans;
  int pairs;
  int parts;  ///< Of each pair in each event; a multiple of the warps in a team.
  DoubletOptions options;
  std::uint64_t* memos;       ///< At memo_row x hits + inner hit.
  std::int64_t* part_counts;  ///< Offsets, by the time of writing.
  Doublet* doublets;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    constexpr bool simd = Team::lanes == 1;
    const int part = team.index() * team.warps() + team.warp();
    const PairPlan plan = plans[part / parts % pairs];
    const std::uint32_t* event = hits.bin_offsets + part / parts / pairs * hits.layers * phi_bins;
    const std::uint32_t* inner_bins = event + plan.cuts.inner * phi_bins;
    const std::uint32_t* outer_bins = event + plan.cuts.outer * phi_bins;
    const Range layer{static_cast<int>(inner_bins[0]), static_cast<int>(inner_bins[phi_bins])};
    const Range own = part_of<Team::lanes>(layer, part % parts, parts);
    std::uint64_t* own_memos = memos + std::int64_t{plan.memo_row} * hits.count;

    std::int64_t total = Writing ? part_counts[part] : 0;
    for (int first = own.begin; first < own.end; first += Team::lanes) {
      // Lanes past the end shadow the last hit, and add nothing.
      const bool active = first + team.lane() < own.end;
      const int inner = min(first + team.lane(), own.end - 1);
      const PartnerSearch search(hits, outer_bins, plan.cuts, options, inner);
      const std::uint64_t memo = Writing ? own_memos[inner] : search.make_memo<simd>();
      std::int64_t count = 0;
      if (active && !(Writing && simd)) {
        search.each_block<simd>(memo, [&](int, std::uint64_t bits) { count += count_bits(bits); });
      }
      if constexpr (!Writing) {
        if (active) own_memos[inner] = memo;
        total += count;
      } else if constexpr (simd) {
        total = write<simd>(search, memo, inner, total);
      } else {
        const std::int64_t through_lane = team.warp_inclusive_sum(count);
        if (count != 0) write<simd>(search, memo, inner, total + through_lane - count);
        total += team.shuffle(through_lane, Team::lanes - 1);
      }
    }
    if constexpr (!Writing) {
      total = team.warp_sum(total);
      if (team.lane() == 0) part_counts[part] = total;
    }
  }

  /// Returns the place after the last doublet written.
  template <bool Simd>
  ISOKERN_INLINE std::int64_t write(const PartnerSearch& search,
                                    std::uint64_t memo,  // NOLINT(*-nodiscard)
                                    std::uint32_t inner, std::int64_t place) const {
    search.each_block<Simd>(memo, [&](std::uint32_t first, std::uint64_t bits) {
      for (; bits != 0; bits &= bits - 1) {
        doublets[place++] = {inner, first + bit_width(bits & -bits) - 1};
      }
    });
    return place;
  }
};

}  // namespace isokern::pixel::detail
