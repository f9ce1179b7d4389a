#pragma once

// A warp counts and weighs the pairs of a tile and a leaf. A product of weights is too wide to add
// atomically for each pair. So each lane takes a point of the leaf, sums the tile's counted weights
// by bin in a column of its own, and the multiplications come once a bin.

#include "histogram.hpp"
#include "tile.hpp"

namespace isokern::sky::detail {

template <class Team>
class WarpWeigher {
 public:
  using Amount = Weighed;
  static constexpr EdgePassLimits limits{2, 20};
  static constexpr Polynomials polynomials = Polynomials::quintic;
  /// The bins of a column. They lie in the middle of a block's, where nearly all its pairs are.
  static constexpr int column_size = 32;

  static constexpr int low_bits = 32 - count_bits;

  /// high x 2^low_bits + low.
  struct alignas(8) SplitWeight {
    std::int32_t low;
    std::int32_t high;
  };

  struct Scratch {
    Block blocks[fan_out];
    TilePoint<float> tile_terms[tile_size];
    std::int64_t counted_weights[tile_size];
    std::int64_t leaf_weights[leaf_size];
    SplitWeight split_weights[leaf_size];
    /// All 0 between blocks, but for the last row, which takes what falls outside and is never
    /// read.
    std::int64_t columns[column_size + 1][leaf_size];
  };

  ISOKERN_INLINE WarpWeigher(const Team& team, const SphereJob& job, Scratch& scratch,
                             Window<Amount>& window)
      : team_(team), job_(job), scratch_(scratch), histogram_(team, job.sums, window) {
    for (auto& row : scratch.columns) {
      for (int j = team.lane(); j < leaf_size; j += lanes) row[j] = 0;
    }
  }

  ISOKERN_INLINE WarpHistogram<Team, Amount>& histogram() { return histogram_; }

  ISOKERN_INLINE void load_tile(const Task& task) {
    tile_.load(team_, job_.first, task);
    for (int i = team_.lane(); i < tile_size; i += lanes) {
      scratch_.counted_weights[i] =
          i < tile_.size ? counted_weight(job_.first.weight(tile_.first_point + i)) : 0;
    }
  }

  ISOKERN_INLINE void count_block(const Block& block, const Ball& ball, const Leaf& leaf) {
    for (int j = team_.lane(); j < leaf_size; j += lanes) {
      const std::int64_t weight = j < leaf.size ? job_.second.weight(leaf.first_point + j) : 0;
      scratch_.leaf_weights[j] = weight;
      scratch_.split_weights[j] = {std::int32_t(weight & ((1 << low_bits) - 1)),
                                   std::int32_t(weight >> low_bits)};
    }
    if (block.method != Block::exactly) {
      ISOKERN_UNROLL
      for (int k = 0; k < WarpTile<Team>::held; ++k) {
        scratch_.tile_terms[k * lanes + team_.lane()] =
            make_tile_point(tile_.alpha[k], block.filter.shift);
      }
    }
    team_.warp_barrier();
    if (block.method == Block::by_edge) return weigh_by_edge(block, ball, leaf);

    const int bins = block.straddled.size() + 1;
    const int first_bin = block.straddled.first - 1 + core::max(bins - column_size, 0) / 2;
    for (int j = team_.lane(); j < leaf.size; j += lanes) {
      const Partner partner = make_partner(ball, leaf, j);
      if (block.method == Block::exactly) {
        fill_exactly(block.straddled, first_bin, partner);
      } else if (block.polynomial.in_chord) {
        fill_by_polynomial<true>(block.polynomial, first_bin, partner);
      } else {
        fill_by_polynomial<false>(block.polynomial, first_bin, partner);
      }
    }
    team_.warp_barrier();
    empty_columns(first_bin);
  }

  /// Each block settles its own doubtful pairs.
  ISOKERN_INLINE void finish_node() const {}

 private:
  static constexpr int lanes = Team::lanes;
  static constexpr int batch = tile_size / 32;  ///< Tile points that share a bit of a mask.

  /// A point of the leaf.
  struct Partner {
    LeafPoint<float> leaf_point;
    std::int64_t row;
    int column;
  };

  [[nodiscard]] ISOKERN_INLINE Partner make_partner(const Ball& ball, const Leaf& leaf,
                                                    int j) const {
    const std::int64_t row = leaf.first_point + j;
    return {make_leaf_point(job_.second.point(row), ball), row, j};
  }

  [[nodiscard]] ISOKERN_INLINE int exact(int i, const Partner& partner, EdgeRange range) const {
    return exact_bin(job_.first.point(tile_.first_point + i), job_.second.point(partner.row),
                     job_.geometry.edges, range);
  }

  ISOKERN_INLINE void add_pair(int i, const Partner& partner, int bin, int first_bin) const {
    if (static_cast<unsigned>(bin - first_bin) < column_size) {
      scratch_.columns[bin - first_bin][partner.column] += scratch_.counted_weights[i];
    } else {
      histogram_.add(
          bin, pairs_with(scratch_.counted_weights[i], scratch_.leaf_weights[partner.column]));
    }
  }

  ISOKERN_INLINE void fill_exactly(EdgeRange range, int first_bin, const Partner& partner) const {
    const std::int64_t earlier = partner.row - tile_.first_point;
    const int rows = job_.distinct_rows && earlier < tile_.size ? int(earlier) : tile_.size;
    ISOKERN_NO_UNROLL
    for (int i = 0; i < rows; ++i) add_pair(i, partner, exact(i, partner, range), first_bin);
  }

  template <bool InChord>
  ISOKERN_INLINE void fill_by_polynomial(const BinPolynomial polynomial, int first_bin,
                                         const Partner& partner) const {
    const auto read = [&](int i) {
      return core::bit_cast<std::uint32_t>(
          polynomial.read<InChord>(key(scratch_.tile_terms[i], partner.leaf_point)));
    };
    // Above its fraction a reading holds its cell and a constant, so one shift and add finds a
    // place.
    const std::uint32_t offset = polynomial.first_bin - first_bin -
                                 (core::bit_cast<std::uint32_t>(float{BinPolynomial::max_cells}) >>
                                  BinPolynomial::fraction_bits);
    const auto place = [&](std::uint32_t reading) {
      return core::min<std::uint32_t>((reading >> BinPolynomial::fraction_bits) + offset,
                                      column_size);
    };

    // Every pair is added as it reads, with no branch; the exceptions are moved afterwards.
    std::uint32_t unfinished = 0;
    ISOKERN_NO_UNROLL
    for (int first = 0; first < tile_.size; first += batch) {
      // All loads come first: they could not pass the stores below.
      std::uint32_t readings[batch];
      std::int64_t counted_weights[batch];
      ISOKERN_UNROLL
      for (int k = 0; k < batch; ++k) {
        readings[k] = read(first + k);
        counted_weights[k] = scratch_.counted_weights[first + k];
      }
      std::uint32_t least_fraction = ~0U;
      std::uint32_t last_place = 0;
      ISOKERN_UNROLL
      for (int k = 0; k < batch; ++k) {
        std::int64_t& sum = scratch_.columns[place(readings[k])][partner.column];
        sum = static_cast<std::int64_t>(static_cast<std::uint64_t>(sum) + counted_weights[k]);
        least_fraction = core::min(least_fraction, BinPolynomial::fraction(readings[k]));
        last_place = core::max(last_place, place(readings[k]));
      }
      if (least_fraction < polynomial.doubt || last_place == column_size)
        unfinished |= 1U << (first / batch);
    }

    for (; unfinished != 0; unfinished &= unfinished - 1) {
      const int first = core::lowest_bit(unfinished) * batch;
      ISOKERN_NO_UNROLL
      for (int i = first; i < core::min(first + batch, tile_.size); ++i) {
        const std::uint32_t reading = read(i);
        const bool added = place(reading) < column_size;
        const bool doubtful = BinPolynomial::fraction(reading) < polynomial.doubt;
        int bin = polynomial.first_bin + BinPolynomial::cell(reading);
        if ((added && !doubtful) || bin < 0 || bin > job_.sums.bins) continue;
        if (added) scratch_.columns[place(reading)][partner.column] -= scratch_.counted_weights[i];
        if (doubtful) bin = exact(i, partner, {bin, bin + 1});
        add_pair(i, partner, bin, first_bin);
      }
    }
  }

  /// Each lane takes a bin across all the columns, starting from its own to keep to its own bank.
  ISOKERN_INLINE void empty_columns(int first_bin) const {
    for (int place = team_.lane(); place < column_size; place += lanes) {
      // Products of halves are under 2^55, so they sum with no carry until the end.
      std::int64_t lows = 0;
      std::int64_t middles = 0;
      std::int64_t highs = 0;
      int pairs = 0;
      ISOKERN_UNROLL_BY_4
      for (int step = 0; step < leaf_size; ++step) {
        const int j = place ^ step;
        const std::int64_t counted_weights = scratch_.columns[place][j];
        const SplitWeight weight = scratch_.split_weights[j];
        scratch_.columns[place][j] = 0;
        const auto low = std::int32_t(std::uint32_t(counted_weights) >> count_bits);
        const auto high = std::int32_t(counted_weights >> 32);
        lows += std::int64_t{low} * weight.low;
        middles += std::int64_t{low} * weight.high + std::int64_t{high} * weight.low;
        highs += std::int64_t{high} * weight.high;
        pairs += static_cast<int>(counted_weights & ((1 << count_bits) - 1));
      }
      const Int128 weight = (((Int128{highs} << low_bits) + middles) << low_bits) + lows;
      if (pairs != 0) histogram_.add(first_bin + place, Weighed{weight, pairs});
    }
  }

  ISOKERN_INLINE void weigh_by_edge(const Block& block, const Ball& ball, const Leaf& leaf) const {
    const EdgeRange range = block.straddled;
    Weighed counted{};
    for (int edge = range.first; edge <= range.last; ++edge) {
      Weighed below{};
      if (edge == range.last) {
        below = whole_amount<Weighed>(*tile_.ball, ball);
      } else {
        for (int j = team_.lane(); j < leaf.size; j += lanes) {
          const std::int64_t counted_weights =
              weights_below(edge, block.filter, make_partner(ball, leaf, j));
          below = below + pairs_with(counted_weights, scratch_.leaf_weights[j]);
        }
        below = {team_.warp_reduce(below.weight, [](Int128 a, Int128 b) { return a + b; }),
                 team_.warp_sum(static_cast<int>(below.pairs))};
      }
      if (team_.lane() == 0) histogram_.add(edge - 1, below - counted);
      counted = below;
    }
  }

  /// The sum of the counted weights of the tile's points that do not reach `edge` from `partner`.
  [[nodiscard]] ISOKERN_INLINE std::int64_t weights_below(int edge, const Filter& filter,
                                                          const Partner& partner) const {
    LeafPoint<float> leaf_point = partner.leaf_point;
    leaf_point.norm -= filter.threshold(job_.geometry.squared_edge(edge));
    const float error = filter.error;
    std::int64_t counted_weights = 0;
    auto nearest = core::infinity<float>();
    ISOKERN_UNROLL_BY_4
    for (int first = 0; first < tile_.size; first += batch) {
      ISOKERN_UNROLL
      for (int k = 0; k < batch; ++k) {
        const float excess = key(scratch_.tile_terms[first + k], leaf_point);
        const std::int64_t counted_weight = scratch_.counted_weights[first + k];
        if (excess < 0) counted_weights += counted_weight;
        nearest = ::fminf(nearest, abs(excess));
      }
    }
    if (nearest > error) return counted_weights;

    counted_weights = 0;
    ISOKERN_NO_UNROLL
    for (int i = 0; i < tile_.size; ++i) {
      const float excess = key(scratch_.tile_terms[i], leaf_point);
      const bool below =
          abs(excess) > error ? excess < 0 : exact(i, partner, {edge, edge + 1}) < edge;
      if (below) counted_weights += scratch_.counted_weights[i];
    }
    return counted_weights;
  }

  const Team& team_;
  const SphereJob& job_;
  Scratch& scratch_;
  WarpHistogram<Team, Amount> histogram_;
  WarpTile<Team> tile_;
};

}  // namespace isokern::sky::detail
