#pragma once

// What every search for connections reads, and the memo that it leaves for each inner doublet.

#include <isokern/pixel/track_types.hpp>

#include "indexing.hpp"
#include "triplet_cuts.hpp"

namespace isokern::pixel::detail {

struct LayerCuts {
  double theta_squared;  ///< If a triplet's second hit is in this layer.
  double max_dca;        ///< If its first is.
  int pairs;             ///< That start here.
  int is_reached;        ///< Whether any ends here.
};

/// The followers of a hit are the doublets that start on it, numbered from 0 in rising order.
struct ConnectionJob {
  static constexpr int memo_size = 64;

  const float* x;
  const float* y;
  const float* z;
  const float* r;
  const std::uint16_t* layer;
  const Doublet* doublets;
  const DoubletRun* runs;
  int rows;
  const LayerCuts* layers;
  double min_pt;
  double max_curvature;
  std::uint32_t* offsets;  ///< Until the connections are written, each doublet's number of them.
  /// For each doublet with any, a bit for each of the first followers that it is connected to.
  std::uint64_t* memos;

  /// Counts the connection of `doublet` to a `follower`. The count starts at 0.
  ISOKERN_INLINE void record(std::uint32_t doublet, std::uint32_t follower) const {
    const std::uint64_t earlier = offsets[doublet]++ == 0 ? 0 : memos[doublet];
    memos[doublet] = earlier | (follower < memo_size ? std::uint64_t{1} << follower : 0);
  }

  [[nodiscard]] ISOKERN_INLINE const LayerCuts& cuts_at(std::uint32_t hit) const {
    return layers[layer[hit]];
  }

  /// Calls `visit(doublet)` for each that starts on `hit`, in rising order.
  template <class Visit>
  ISOKERN_INLINE void each_follower(std::uint32_t hit, const Visit& visit) const {
    for (int row = 0, pairs = cuts_at(hit).pairs; row < pairs; ++row) {
      const DoubletRun run = runs[std::int64_t{hit} * rows + row];
      for (std::uint32_t doublet = run.begin; doublet < run.end; ++doublet) visit(doublet);
    }
  }

  [[nodiscard]] ISOKERN_INLINE std::uint32_t follower_of(std::uint32_t hit,
                                                         std::uint32_t number) const {
    const DoubletRun* run = runs + std::int64_t{hit} * rows;
    for (; number >= run->end - run->begin; ++run) number -= run->end - run->begin;
    return run->begin + number;
  }

  [[nodiscard]] ISOKERN_INLINE RzSegment segment_of(Doublet inner) const {
    const auto [from, to] = inner;
    return {r[from], z[from], min_pt * (double{r[to]} - r[from]),
            min_pt * (double{z[to]} - z[from]), cuts_at(to).theta_squared};
  }

  [[nodiscard]] ISOKERN_INLINE bool curves_from_beam(Doublet inner, std::uint32_t third) const {
    return is_circle_from_beam({x[inner.inner], y[inner.inner]}, {x[inner.outer], y[inner.outer]},
                               {x[third], y[third]}, max_curvature, cuts_at(inner.inner).max_dca);
  }

  /// Calls `visit(follower)` for each to which `doublet` is connected, in rising order. Few pass
  /// the first cut, so it is made on a block of them before any takes the second.
  template <class Visit>
  ISOKERN_INLINE void each_connected(int doublet, const Visit& visit) const {
    const Doublet inner = doublets[doublet];
    const int pairs = cuts_at(inner.outer).pairs;
    if (pairs == 0) return;
    const RzSegment segment = segment_of(inner);
    for (int first = 0, followers = 1; first < followers; first += memo_size) {
      std::uint64_t aligned = 0;
      followers = 0;
      for (int row = 0; row < pairs; ++row) {
        const DoubletRun run = runs[std::int64_t{inner.outer} * rows + row];
        const int run_start = followers;
        followers += static_cast<int>(run.end - run.begin);
        ISOKERN_UNROLL_BY_4
        for (int k = max(run_start, first); k < min(followers, first + memo_size); ++k) {
          const std::uint32_t third = doublets[run.begin + (k - run_start)].outer;
          aligned |= std::uint64_t{segment.is_aligned_with<double>(r[third], z[third])}
                     << (k - first);
        }
      }
      each_bit(aligned, [&](int k) {
        if (curves_from_beam(inner, doublets[follower_of(inner.outer, first + k)].outer))
          visit(first + k);
      });
    }
  }
};

}  // namespace isokern::pixel::detail
