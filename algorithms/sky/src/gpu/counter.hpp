#pragma once

// A warp counts the pairs of a tile and a leaf: its lanes hold the tile's points in registers, and
// read the leaf's from scratch. A polynomial counts every pair as it reads, with no branch, and the
// doubtful ones are moved afterwards.

#include <isokern/core/detail/half_words.hpp>

#include "doubt_queue.hpp"
#include "histogram.hpp"
#include "tile.hpp"

namespace isokern::sky::detail {

template <class Team, Polynomials Has>
class WarpCounter {
 public:
  using Amount = std::int64_t;
  static constexpr EdgePassLimits limits{2, 20};
  static constexpr Polynomials polynomials = Has;
  static_assert(Window<Amount>::size >= BinPolynomial::max_cells);

  struct Scratch {
    LeafPoint<float> leaf_terms[leaf_size + 1];  ///< The last is fetched ahead, but never used.
    Block blocks[fan_out];
    typename DoubtQueue<Team>::Scratch doubts;
  };

  ISOKERN_INLINE WarpCounter(const Team& team, const SphereJob& job, Scratch& scratch,
                             Window<Amount>& window)
      : team_(team),
        job_(job),
        scratch_(scratch),
        histogram_(team, job.sums, window),
        doubts_(team, scratch.doubts) {}

  ISOKERN_INLINE WarpHistogram<Team, Amount>& histogram() { return histogram_; }

  ISOKERN_INLINE void load_tile(const Task& task) { tile_.load(team_, job_.first, task); }

  ISOKERN_INLINE void count_block(const Block& block, const Ball& ball, const Leaf& leaf) {
    const Block::Method method = block.method;
    const bool by_cubic = Has == Polynomials::cubic_too && method == Block::by_cubic;
    ISOKERN_NO_UNROLL
    for (int j = team_.lane(); j < leaf.size; j += lanes) {
      const Vector<double> point = job_.second.point(leaf.first_point + j);
      scratch_.leaf_terms[j] =
          by_cubic ? block.cubic.leaf_point(point, *tile_.ball) : make_leaf_point(point, ball);
    }
    team_.warp_barrier();
    if (method == Block::by_edge) return count_by_edge(block, leaf);
    if (Has == Polynomials::none || method == Block::exactly) return count_exactly(block, leaf);

    const std::uint32_t doubtful_points = by_cubic ? count_by_cubic(block.cubic)
                                          : block.polynomial.in_chord
                                              ? count_by_polynomial<true>(block, leaf)
                                              : count_by_polynomial<false>(block, leaf);
    const auto last = static_cast<std::uint32_t>(leaf.first_point + leaf.size - 1);
    node_start_ = last - last % node_size;
    doubts_.push(doubtful_points, static_cast<int>(last % node_size),
                 [&](int lane, int point) { settle(lane, point); });
  }

  /// To be called after the leaves of a node, before the blocks or the tile change.
  ISOKERN_INLINE void finish_node() {
    if (Has == Polynomials::none) return;
    doubts_.pop([&](int lane, int point) { settle(lane, point); });
  }

 private:
  static constexpr int lanes = Team::lanes;
  static constexpr int held = WarpTile<Team>::held;
  static constexpr unsigned node_size = fan_out * leaf_size;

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
    // With the threshold lowered by the error, a doubtful excess is from 0 to twice that. Those
    // have the least bits, and a GPU takes the least of three integers at once.
    const float threshold = filter.threshold(job_.geometry.squared_edge(edge) - filter.error);
    const auto most_doubtful = core::bit_cast<std::uint32_t>(2 * filter.error);
    TilePoint<float> tile_terms[held];
    ISOKERN_UNROLL
    for (int k = 0; k < held; ++k) {
      tile_terms[k] = make_tile_point(tile_.alpha[k], filter.shift);
      tile_terms[k].base =
          place(k) < tile_.size ? tile_terms[k].base - threshold : core::infinity<float>();
    }
    std::uint32_t below = 0;
    std::uint32_t least = ~0U;
    ISOKERN_UNROLL_BY_4
    for (int j = 0; j < leaf.size; ++j) {
      const LeafPoint<float> leaf_point = scratch_.leaf_terms[j];
      ISOKERN_UNROLL
      for (int k = 0; k < held; ++k) {
        const auto excess = core::bit_cast<std::uint32_t>(key(tile_terms[k], leaf_point));
        below += excess >> 31;
        least = core::min(least, excess);
      }
    }
    if (least > most_doubtful) return static_cast<int>(below);

    below = 0;
    for (int j = 0; j < leaf.size; ++j) {
      ISOKERN_UNROLL
      for (int k = 0; k < held; ++k) {
        const auto excess =
            core::bit_cast<std::uint32_t>(key(tile_terms[k], scratch_.leaf_terms[j]));
        below += excess > most_doubtful ? excess >> 31
                                        : exact(k, leaf.first_point + j, {edge, edge + 1}) < edge;
      }
    }
    return static_cast<int>(below);
  }

  /// These two return a bit for each point of the leaf with which this lane has a doubtful pair.
  /// The last point has bit 0.
  ISOKERN_INLINE std::uint32_t count_by_cubic(const BinCubic cubic) {
    std::uint32_t* const cells = histogram_.counter(cubic.first_bin);
    core::HighHalfCounters counters[held];  // Padding all lands in cell 0.
    ISOKERN_UNROLL
    for (int k = 0; k < held; ++k) {
      counters[k] = {cells, BinCubic::first_high_half, place(k) < tile_.size};
    }

    std::uint32_t doubtful_points = 0;
    LeafPoint<float> next = scratch_.leaf_terms[0];
    ISOKERN_UNROLL_BY_4
    for (int j = 0; j < leaf_size; ++j) {
      // A round ahead, since the compiler will not move a load past the atomics.
      const LeafPoint<float> leaf_point = next;
      next = scratch_.leaf_terms[j + 1];
      std::uint32_t least_fraction = 0xffff;
      ISOKERN_UNROLL
      for (int k = 0; k < held; k += 2) {
        const auto one = core::bit_cast<std::uint32_t>(cubic.read(tile_.alpha[k], leaf_point));
        const auto other =
            core::bit_cast<std::uint32_t>(cubic.read(tile_.alpha[k + 1], leaf_point));
        counters[k].count(one);
        counters[k + 1].count(other);
        least_fraction = core::least_low_half(least_fraction, one, other);
      }
      doubtful_points = doubtful_points << 1 | (least_fraction - cubic.doubt) >> 31;
    }
    take_back_padding(cells, leaf_size);
    return doubtful_points;
  }

  template <bool InChord>
  ISOKERN_INLINE std::uint32_t count_by_polynomial(const Block& block, const Leaf& leaf) {
    const BinPolynomial polynomial = block.polynomial;
    std::uint32_t* const cells = histogram_.counter(polynomial.first_bin);
    TilePoint<float> tile_terms[held];
    std::uint32_t masks[held];  // Padding all lands in cell 0.
    ISOKERN_UNROLL
    for (int k = 0; k < held; ++k) {
      tile_terms[k] = make_tile_point(tile_.alpha[k], block.filter.shift);
      masks[k] = place(k) < tile_.size ? BinPolynomial::cell_mask : 0;
    }

    std::uint32_t doubtful_points = 0;
    LeafPoint<float> next = scratch_.leaf_terms[0];
    ISOKERN_UNROLL_BY_4
    for (int j = 0; j < leaf.size; ++j) {
      const LeafPoint<float> leaf_point = next;
      next = scratch_.leaf_terms[j + 1];
      std::uint32_t least_fraction = ~0U;
      ISOKERN_UNROLL
      for (int k = 0; k < held; ++k) {
        const auto reading =
            core::bit_cast<std::uint32_t>(polynomial.read<InChord>(key(tile_terms[k], leaf_point)));
        core::atomic_add(cells + BinPolynomial::cell(reading, masks[k]), 1);
        least_fraction = core::min(least_fraction, BinPolynomial::fraction(reading));
      }
      doubtful_points = 2 * doubtful_points + (least_fraction < polynomial.doubt);
    }
    take_back_padding(cells, leaf.size);
    return doubtful_points;
  }

  ISOKERN_INLINE void take_back_padding(std::uint32_t* cell, int leaf_points) const {
    if (team_.lane() == 0) core::atomic_add(cell, (tile_.size - tile_size) * leaf_points);
  }

  /// Reads again the pairs of `lane`'s points with `point` of the node, and moves each to the bin
  /// below if it belongs there.
  ISOKERN_INLINE void settle(int lane, int point) const {
    const std::uint32_t j = node_start_ + point;
    const Block& block = scratch_.blocks[point / leaf_size];
    const Ball& leaf = job_.second.node(0, j / leaf_size);
    const Vector<double> partner = job_.second.point(j);
    const LeafPoint<float> leaf_point = block.method == Block::by_cubic
                                            ? block.cubic.leaf_point(partner, *tile_.ball)
                                            : make_leaf_point(partner, leaf);
    ISOKERN_NO_UNROLL
    for (int i = lane; i < tile_.size; i += lanes) {
      const int bin = doubtful_bin(block, tile_.offset(job_.first, i), leaf_point);
      if (bin < 0 || bin > job_.sums.bins ||
          !job_.geometry.is_below(job_.first.point(tile_.first_point + i), partner, bin))
        continue;
      const Rows rows = job_.sums.rows(*tile_.ball, leaf);
      histogram_.add(rows, bin, -1);
      histogram_.add(rows, bin - 1, 1);
    }
  }

  /// The bin in which a pair was counted, or -1 if that is sure.
  static ISOKERN_INLINE int doubtful_bin(const Block& block, const Vector<float>& alpha,
                                         const LeafPoint<float>& b) {
    if (block.method == Block::by_cubic) {
      const BinCubic& cubic = block.cubic;
      const auto reading = core::bit_cast<std::uint32_t>(cubic.read(alpha, b));
      return BinCubic::fraction(reading) < cubic.doubt ? cubic.first_bin + BinCubic::cell(reading)
                                                       : -1;
    }
    const BinPolynomial& polynomial = block.polynomial;
    const float x = key(make_tile_point(alpha, block.filter.shift), b);
    const auto reading = core::bit_cast<std::uint32_t>(
        polynomial.in_chord ? polynomial.read<true>(x) : polynomial.read<false>(x));
    return BinPolynomial::fraction(reading) < polynomial.doubt
               ? polynomial.first_bin + BinPolynomial::cell(reading)
               : -1;
  }

  const Team& team_;
  const SphereJob& job_;
  Scratch& scratch_;
  WarpHistogram<Team, Amount> histogram_;
  WarpTile<Team> tile_;
  DoubtQueue<Team> doubts_;
  std::uint32_t node_start_ = 0;  ///< The first point of the node that the doubts are in.
};

}  // namespace isokern::sky::detail
