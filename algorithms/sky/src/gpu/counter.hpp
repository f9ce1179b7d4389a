#pragma once

// A warp counts the pairs of a tile and a leaf: its lanes hold the tile's points in registers, and
// read the leaf's from scratch.

#include "histogram.hpp"
#include "tile.hpp"

namespace isokern::sky::detail {

template <class Team>
class WarpCounter {
 public:
  using Amount = std::int64_t;
  static constexpr EdgePassLimits limits{2, 20};
  static_assert(Window<Amount>::size >= BinPolynomial::max_cells);

  struct Scratch {
    LeafPoint<float> leaf_terms[leaf_size + 1];  ///< The last is fetched ahead, but never used.
  };

  ISOKERN_INLINE WarpCounter(const Team& team, const SphereJob& job, Scratch& scratch,
                             Window<Amount>& window)
      : team_(team), job_(job), scratch_(scratch), histogram_(team, job.sums, window) {}

  ISOKERN_INLINE WarpHistogram<Team, Amount>& histogram() { return histogram_; }

  ISOKERN_INLINE void load_tile(const Task& task) { tile_.load(team_, job_.first, task); }

  ISOKERN_INLINE void count_block(const Block& block, const Ball& ball, const Leaf& leaf) {
    for (int j = team_.lane(); j < leaf.size; j += lanes) {
      scratch_.leaf_terms[j] = make_leaf_point(job_.second.point(leaf.first_point + j), ball);
    }
    team_.warp_barrier();
    if (block.method == Block::by_polynomial) {
      block.polynomial.in_chord ? count_by_polynomial<true>(block, leaf)
                                : count_by_polynomial<false>(block, leaf);
    } else {
      block.method == Block::by_edge ? count_by_edge(block, leaf) : count_exactly(block, leaf);
    }
  }

 private:
  static constexpr int lanes = Team::lanes;
  static constexpr int held = WarpTile<Team>::held;

  /// The place in the tile of this lane's k-th point.
  [[nodiscard]] ISOKERN_INLINE int place(int k) const { return k * lanes + team_.lane(); }

  [[nodiscard]] ISOKERN_INLINE int exact(int k, std::int64_t j, EdgeRange range) const {
    return exact_bin(job_.first.point(tile_.first_point + place(k)), job_.second.point(j),
                     job_.geometry.edges, range);
  }

  ISOKERN_INLINE void count_exactly(const Block& block, const Leaf& leaf) {
    constexpr int together = 4;
    ISOKERN_NO_UNROLL
    for (int first = 0; first * lanes < tile_.size; first += together) {
      Vector<double> points[together];
      ISOKERN_UNROLL
      for (int k = 0; k < together; ++k) {
        points[k] =
            job_.first.point(tile_.first_point + core::min(place(first + k), tile_.size - 1));
      }
      ISOKERN_NO_UNROLL
      for (std::int64_t j = leaf.first_point; j < leaf.first_point + leaf.size; ++j) {
        int bins[together];
        exact_bins(points, job_.second.point(j), job_.geometry.edges, block.straddled, bins);
        ISOKERN_UNROLL
        for (int k = 0; k < together; ++k) {
          const bool later = !job_.distinct_rows || j > tile_.first_point + place(first + k);
          if (later && place(first + k) < tile_.size) histogram_.add(bins[k], 1);
        }
      }
    }
  }

  ISOKERN_INLINE void count_by_edge(const Block& block, const Leaf& leaf) {
    const EdgeRange range = block.straddled;
    int counted = 0;
    for (int edge = range.first; edge < range.last; ++edge) {
      const int below = team_.warp_sum(count_below(edge, block.filter, leaf));
      if (team_.lane() == 0) histogram_.add(edge - 1, below - counted);
      counted = below;
    }
    if (team_.lane() == 0) histogram_.add(range.last - 1, tile_.size * leaf.size - counted);
  }

  /// This lane's pairs that do not reach `edge`.
  ISOKERN_INLINE int count_below(int edge, const Filter filter, const Leaf& leaf) const {
    const float threshold = filter.threshold(job_.geometry.squared_edge(edge));
    TilePoint<float> tile_terms[held];
    ISOKERN_UNROLL
    for (int k = 0; k < held; ++k) {
      tile_terms[k] = make_tile_point(tile_.alpha[k], filter.shift);
      tile_terms[k].base =
          place(k) < tile_.size ? tile_terms[k].base - threshold : core::infinity<float>();
    }
    std::uint32_t below = 0;
    auto nearest = core::infinity<float>();
    ISOKERN_UNROLL_BY_4
    for (int j = 0; j < leaf.size; ++j) {
      const LeafPoint<float> leaf_point = scratch_.leaf_terms[j];
      ISOKERN_UNROLL
      for (int k = 0; k < held; ++k) {
        const float excess = key(tile_terms[k], leaf_point);
        below += core::bit_cast<std::uint32_t>(excess) >> 31;
        nearest = ::fminf(nearest, abs(excess));
      }
    }
    if (nearest > filter.error) return static_cast<int>(below);

    below = 0;
    for (int j = 0; j < leaf.size; ++j) {
      ISOKERN_UNROLL
      for (int k = 0; k < held; ++k) {
        const float excess = key(tile_terms[k], scratch_.leaf_terms[j]);
        const bool sure = abs(excess) > filter.error;
        below += sure ? excess < 0 : exact(k, leaf.first_point + j, {edge, edge + 1}) < edge;
      }
    }
    return static_cast<int>(below);
  }

  template <bool InChord>
  ISOKERN_INLINE void count_by_polynomial(const Block& block, const Leaf& leaf) {
    const BinPolynomial polynomial = block.polynomial;
    std::uint32_t* const cells = histogram_.counter(polynomial.first_bin);
    TilePoint<float> tile_terms[held];
    std::uint32_t masks[held];  // Padding all lands in cell 0.
    ISOKERN_UNROLL
    for (int k = 0; k < held; ++k) {
      tile_terms[k] = make_tile_point(tile_.alpha[k], block.filter.shift);
      masks[k] = place(k) < tile_.size ? BinPolynomial::cell_mask : 0;
    }
    const auto read = [&](int k, const LeafPoint<float>& leaf_point) {
      return core::bit_cast<std::uint32_t>(
          polynomial.read<InChord>(key(tile_terms[k], leaf_point)));
    };

    // Every pair is counted as it reads, with no branch; the doubtful ones are moved afterwards.
    std::uint32_t doubtful_points = 0;
    LeafPoint<float> next = scratch_.leaf_terms[0];
    ISOKERN_UNROLL_BY_4
    for (int j = 0; j < leaf.size; ++j) {
      // A round ahead, since the compiler will not move a load past the atomics.
      const LeafPoint<float> leaf_point = next;
      next = scratch_.leaf_terms[j + 1];
      std::uint32_t least_fraction = ~0U;
      ISOKERN_UNROLL
      for (int k = 0; k < held; ++k) {
        const std::uint32_t reading = read(k, leaf_point);
        core::atomic_add(cells + BinPolynomial::cell(reading, masks[k]), 1);
        least_fraction = core::min(least_fraction, BinPolynomial::fraction(reading));
      }
      if (least_fraction < polynomial.doubt) doubtful_points |= 1U << j;
    }
    if (team_.lane() == 0) core::atomic_add(cells, (tile_.size - tile_size) * leaf.size);

    for (; doubtful_points != 0; doubtful_points &= doubtful_points - 1) {
      const int j = core::lowest_bit(doubtful_points);
      // One copy of what follows, to keep the kernel within the instruction cache.
      ISOKERN_NO_UNROLL
      for (int after = -1;;) {
        int k = held;
        std::uint32_t reading = 0;
        ISOKERN_UNROLL
        for (int other = held - 1; other >= 0; --other) {
          const std::uint32_t its = read(other, scratch_.leaf_terms[j]);
          if (other <= after || masks[other] == 0 ||
              BinPolynomial::fraction(its) >= polynomial.doubt)
            continue;
          k = other;
          reading = its;
        }
        if (k == held) break;
        after = k;
        settle(k, leaf.first_point + j, polynomial.first_bin + BinPolynomial::cell(reading),
               cells + BinPolynomial::cell(reading));
      }
    }
  }

  /// Moves a pair that was counted in `bin`, at `cell`, to the one below if it belongs there.
  ISOKERN_INLINE void settle(int k, std::int64_t j, int bin, std::uint32_t* cell) const {
    if (bin < 0 || bin > job_.sums.bins || exact(k, j, {bin, bin + 1}) == bin) return;
    core::atomic_add(cell, -1U);
    histogram_.add(bin - 1, 1);
  }

  const Team& team_;
  const SphereJob& job_;
  Scratch& scratch_;
  WarpHistogram<Team, Amount> histogram_;
  WarpTile<Team> tile_;
};

}  // namespace isokern::sky::detail
