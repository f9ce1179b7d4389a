#pragma once

// Doublets take two passes, one to count and one to write, so they need no cap and no atomics. Each
// layer pair of each event is cut into parts; a thread takes a part, and its vector lanes the inner
// hits.

#include <isokern/core/detail/math.hpp>
#include <isokern/core/detail/team_loops.hpp>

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
  [[nodiscard]] ISOKERN_INLINE std::uint64_t make_memo() const {
    return passing({window_.begin, min(window_.end, window_.begin + memo_size)});
  }

  [[nodiscard]] ISOKERN_INLINE std::int64_t count(std::uint64_t memo) const {
    std::int64_t partners = 0;
    each_block(memo, [&](int /*first*/, std::uint64_t bits) {
      partners += popcount(static_cast<std::uint32_t>(bits)) +
                  popcount(static_cast<std::uint32_t>(bits >> 32));
    });
    return partners;
  }

  /// Returns the count too.
  ISOKERN_INLINE std::int64_t write(std::uint64_t memo, std::uint32_t inner,
                                    Doublet* doublets) const {
    std::int64_t partners = 0;
    each_block(memo, [&](std::uint32_t first, std::uint64_t bits) {
      for (; bits != 0; bits &= bits - 1)
        doublets[partners++] = {inner, first + bit_width(bits & -bits) - 1};
    });
    return partners;
  }

 private:
  /// Calls `visit(first, bits)`, in ascending order; hit first + k is a partner if bit k is set.
  template <class Visit>
  ISOKERN_INLINE void each_block(std::uint64_t memo, const Visit& visit) const {
    const auto search = [&](Range rest) {
      for (; rest.begin < rest.end; rest.begin += memo_size) {
        visit(rest.begin, passing({rest.begin, min(rest.end, rest.begin + memo_size)}));
      }
    };
    search(wrapped_);
    visit(window_.begin, memo);
    search({window_.begin + memo_size, window_.end});
  }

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
  [[nodiscard]] ISOKERN_INLINE std::uint64_t passing(Range candidates) const {
    std::uint64_t bits = 0;
    int k = 0;
    if constexpr (!in_gpu_code) {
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

template <bool Writing>
struct SearchDoublets {
  HitColumns hits;
  const PairPlan* plans;
  int pairs;
  int parts;  ///< Of each pair in each event; a multiple of `parts_a_team`.
  int parts_a_team;
  DoubletOptions options;
  std::uint64_t* memos;       ///< At memo_row x hits + inner hit.
  std::int64_t* part_counts;  ///< Offsets, by the time of writing.
  Doublet* doublets;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    using namespace team_loops;
    parallel_for(TeamThreadRange(team, parts_a_team),
                 [&](int k) { search_part(team, team.league_rank() * parts_a_team + k); });
  }

  template <class Team>
  ISOKERN_INLINE void search_part(const Team& team, int part) const {
    using namespace team_loops;
    const PairPlan plan = plans[part / parts % pairs];
    const std::uint32_t* event = hits.bin_offsets + part / parts / pairs * hits.layers * phi_bins;
    const std::uint32_t* inner_bins = event + plan.cuts.inner * phi_bins;
    const std::uint32_t* outer_bins = event + plan.cuts.outer * phi_bins;
    const Range layer{static_cast<int>(inner_bins[0]), static_cast<int>(inner_bins[phi_bins])};
    const Range own = part_of<in_gpu_code ? 32 : 1>(layer, part % parts, parts);
    std::uint64_t* own_memos = memos + std::int64_t{plan.memo_row} * hits.count;

    const auto search_from = [&](int inner) {
      return PartnerSearch(hits, outer_bins, plan.cuts, options, inner);
    };
    if constexpr (Writing) {
      Doublet* const own_doublets = doublets + part_counts[part];
      parallel_scan(ThreadVectorRange(team, own.size()),
                    [&](int k, std::int64_t& place, bool final) {
                      const int inner = own.begin + k;
                      const PartnerSearch search = search_from(inner);
                      place += final ? search.write(own_memos[inner], inner, own_doublets + place)
                                     : search.count(own_memos[inner]);
                    });
    } else {
      std::int64_t total = 0;
      parallel_reduce(
          ThreadVectorRange(team, own.size()),
          [&](int k, std::int64_t& count) {
            const PartnerSearch search = search_from(own.begin + k);
            count += search.count(own_memos[own.begin + k] = search.make_memo());
          },
          total);
      single(PerThread(team), [&] { part_counts[part] = total; });
    }
  }
};

}  // namespace isokern::pixel::detail
