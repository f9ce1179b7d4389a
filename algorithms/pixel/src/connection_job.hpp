#pragma once

// What every search for connections reads, and the memo that it leaves for each inner doublet.

#include <isokern/pixel/track_types.hpp>

#include "triplet_cuts.hpp"

namespace isokern::pixel::detail {

struct LayerCuts {
  double theta_squared;  ///< If a triplet's second hit is in this layer.
  double max_dca;        ///< If its first is.
  int pairs;             ///< That start here.
  int is_reached;        ///< Whether any ends here.
};

/// A doublet's number of connections or, since most doublets with any have just one, that one.
struct ConnectionMemo {
  static constexpr std::uint32_t only = 1U << 31;
  std::uint32_t word = 0;

  ISOKERN_INLINE void add(std::uint32_t outer) { word = word == 0 ? only + outer : count() + 1; }
  [[nodiscard]] ISOKERN_INLINE bool names_outer() const { return word >= only; }
  [[nodiscard]] ISOKERN_INLINE std::uint32_t outer() const { return word - only; }
  [[nodiscard]] ISOKERN_INLINE std::uint32_t count() const { return names_outer() ? 1 : word; }
};

struct ConnectionJob {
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
  std::uint32_t* offsets;  ///< Until the connections are written, each doublet's memo.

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

  [[nodiscard]] ISOKERN_INLINE RzSegment segment_of(Doublet inner) const {
    const auto [from, to] = inner;
    return {r[from], z[from], min_pt * (double{r[to]} - r[from]),
            min_pt * (double{z[to]} - z[from]), cuts_at(to).theta_squared};
  }

  [[nodiscard]] ISOKERN_INLINE bool curves_from_beam(Doublet inner, std::uint32_t third) const {
    return is_circle_from_beam({x[inner.inner], y[inner.inner]}, {x[inner.outer], y[inner.outer]},
                               {x[third], y[third]}, max_curvature, cuts_at(inner.inner).max_dca);
  }

  /// Calls `visit(outer)` for each doublet that is connected to `doublet`, in rising order.
  template <class Visit>
  ISOKERN_INLINE void each_connected(int doublet, const Visit& visit) const {
    const Doublet inner = doublets[doublet];
    const RzSegment segment = segment_of(inner);
    each_follower(inner.outer, [&](std::uint32_t outer) {
      const std::uint32_t third = doublets[outer].outer;
      if (segment.is_aligned_with<double>(r[third], z[third]) && curves_from_beam(inner, third))
        visit(outer);
    });
  }
};

}  // namespace isokern::pixel::detail
