#pragma once

// A warp counts and weighs the pairs of a tile and a leaf. A product of weights is too wide to add
// atomically for each pair. So each lane takes a point of the leaf, sums the tile's tokens by bin
// in a column of its own, and the multiplications come once a bin.

#include "team_histogram.hpp"
#include "team_tile.hpp"

namespace isokern::sky::detail {

template <class Team>
class WarpWeigher {
 public:
  using Amount = Weighed;
  static constexpr EdgePassLimits limits{2, 20};
  /// The bins of a column. They lie in the middle of a block's, where nearly all its pairs are.
  static constexpr int column_size = 32;

  struct Scratch {
    Anchor<float> anchors[tile_size];
    std::int64_t tokens[tile_size];
    std::int64_t leaf_weights[leaf_size];
    std::int64_t columns[column_size][leaf_size];  ///< All 0 between blocks.
  };

  ISOKERN_INLINE WarpWeigher(const Team& team, const Job& job, Scratch& scratch,
                             Window<Amount>& window)
      : team_(team), job_(job), scratch_(scratch), histogram_(team, job.sink, window) {
    for (auto& row : scratch.columns) {
      for (int j = team.lane(); j < leaf_size; j += lanes) row[j] = 0;
    }
  }

  ISOKERN_INLINE WarpHistogram<Team, Amount>& histogram() { return histogram_; }

  ISOKERN_INLINE void load_tile(const Task& task) {
    tile_.load(team_, job_.first, task);
    tile_ball_ = task.tile;
    for (int i = team_.lane(); i < tile_size; i += lanes) {
      scratch_.tokens[i] = i < tile_.size ? to_token(job_.first.weight(tile_.first_point + i)) : 0;
    }
  }

  ISOKERN_INLINE void count_block(const Block& block, const Ball& ball, const Leaf& leaf) {
    for (int j = team_.lane(); j < leaf_size; j += lanes) {
      scratch_.leaf_weights[j] = j < leaf.size ? job_.second.weight(leaf.first_point + j) : 0;
    }
    if (block.method != Block::exactly) {
      ISOKERN_UNROLL
      for (int k = 0; k < WarpTile<Team>::held; ++k) {
        scratch_.anchors[k * lanes + team_.lane()] =
            make_anchor(tile_.alpha[k], block.filter.shift);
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
      } else if (block.ruler.in_chord) {
        fill_by_ruler<true>(block.ruler, first_bin, partner);
      } else {
        fill_by_ruler<false>(block.ruler, first_bin, partner);
      }
    }
    team_.warp_barrier();
    redeem_columns(first_bin);
  }

 private:
  static constexpr int lanes = Team::lanes;
  static constexpr int batch = tile_size / 32;  ///< Tile points that share a bit of a mask.

  /// A point of the leaf.
  struct Partner {
    Probe<float> probe;
    std::int64_t row;
    int column;
  };

  [[nodiscard]] ISOKERN_INLINE Partner make_partner(const Ball& ball, const Leaf& leaf,
                                                    int j) const {
    const std::int64_t row = leaf.first_point + j;
    return {make_probe(job_.second.point(row), ball), row, j};
  }

  [[nodiscard]] ISOKERN_INLINE int exact(int i, const Partner& partner, EdgeRange range) const {
    return exact_bin(job_.first.point(tile_.first_point + i), job_.second.point(partner.row),
                     job_.edges, range);
  }

  ISOKERN_INLINE void add_pair(int i, const Partner& partner, int bin, int first_bin) const {
    if (static_cast<unsigned>(bin - first_bin) < column_size) {
      scratch_.columns[bin - first_bin][partner.column] += scratch_.tokens[i];
    } else {
      histogram_.add(bin, redeem(scratch_.tokens[i], scratch_.leaf_weights[partner.column]));
    }
  }

  ISOKERN_INLINE void fill_exactly(EdgeRange range, int first_bin, const Partner& partner) const {
    const std::int64_t earlier = partner.row - tile_.first_point;
    const int rows = job_.distinct_rows && earlier < tile_.size ? int(earlier) : tile_.size;
    ISOKERN_NO_UNROLL
    for (int i = 0; i < rows; ++i) add_pair(i, partner, exact(i, partner, range), first_bin);
  }

  template <bool InChord>
  ISOKERN_INLINE void fill_by_ruler(const Ruler ruler, int first_bin,
                                    const Partner& partner) const {
    const auto read = [&](int i) {
      return core::bit_cast<std::uint32_t>(
          ruler.read<InChord>(key(scratch_.anchors[i], partner.probe)));
    };
    const auto place = [&](std::uint32_t reading) -> unsigned {
      return Ruler::cell(reading) + (ruler.first_bin - first_bin);
    };
    const auto is_plain = [&](std::uint32_t reading) {
      return Ruler::fraction(reading) >= ruler.doubt && place(reading) < column_size;
    };

    std::uint32_t unfinished = 0;
    ISOKERN_NO_UNROLL
    for (int first = 0; first < tile_.size; first += batch) {
      // All loads come first: they could not pass the stores below.
      std::uint32_t readings[batch];
      std::int64_t tokens[batch];
      ISOKERN_UNROLL
      for (int k = 0; k < batch; ++k) {
        readings[k] = read(first + k);
        tokens[k] = scratch_.tokens[first + k];
      }
      bool all_plain = true;
      ISOKERN_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (is_plain(readings[k]))
          scratch_.columns[place(readings[k])][partner.column] += tokens[k];
        all_plain &= is_plain(readings[k]);
      }
      if (!all_plain) unfinished |= 1U << (first / batch);
    }

    for (; unfinished != 0; unfinished &= unfinished - 1) {
      const int first = core::lowest_bit(unfinished) * batch;
      ISOKERN_NO_UNROLL
      for (int i = first; i < core::min(first + batch, tile_.size); ++i) {
        const std::uint32_t reading = read(i);
        int bin = ruler.first_bin + Ruler::cell(reading);
        if (is_plain(reading) || bin < 0 || bin > job_.bins) continue;
        if (Ruler::fraction(reading) < ruler.doubt) bin = exact(i, partner, {bin, bin + 1});
        add_pair(i, partner, bin, first_bin);
      }
    }
  }

  /// Each lane takes a bin across all the columns, starting from its own to keep to its own bank.
  ISOKERN_INLINE void redeem_columns(int first_bin) const {
    for (int place = team_.lane(); place < column_size; place += lanes) {
      Weighed sum{};
      ISOKERN_UNROLL_BY_4
      for (int step = 0; step < leaf_size; ++step) {
        const int j = place ^ step;
        sum = sum + redeem(scratch_.columns[place][j], scratch_.leaf_weights[j]);
        scratch_.columns[place][j] = 0;
      }
      if (sum.pairs != 0) histogram_.add(first_bin + place, sum);
    }
  }

  ISOKERN_INLINE void weigh_by_edge(const Block& block, const Ball& ball, const Leaf& leaf) const {
    const EdgeRange range = block.straddled;
    Weighed counted{};
    for (int edge = range.first; edge <= range.last; ++edge) {
      Weighed below{};
      if (edge == range.last) {
        below = whole_amount<Weighed>(*tile_ball_, ball);
      } else {
        for (int j = team_.lane(); j < leaf.size; j += lanes) {
          const std::int64_t tokens = tokens_below(edge, block.filter, make_partner(ball, leaf, j));
          below = below + redeem(tokens, scratch_.leaf_weights[j]);
        }
        below = {team_.warp_reduce(below.weight, [](Int128 a, Int128 b) { return a + b; }),
                 team_.warp_sum(static_cast<int>(below.pairs))};
      }
      if (team_.lane() == 0) histogram_.add(edge - 1, below - counted);
      counted = below;
    }
  }

  /// The sum of the tokens of the tile's points that do not reach `edge` from `partner`.
  [[nodiscard]] ISOKERN_INLINE std::int64_t tokens_below(int edge, const Filter& filter,
                                                         const Partner& partner) const {
    Probe<float> probe = partner.probe;
    probe.norm -= filter.threshold(job_.edges[edge]);
    const float error = filter.error;
    std::int64_t tokens = 0;
    auto nearest = core::infinity<float>();
    ISOKERN_UNROLL_BY_4
    for (int first = 0; first < tile_.size; first += batch) {
      ISOKERN_UNROLL
      for (int k = 0; k < batch; ++k) {
        const float excess = key(scratch_.anchors[first + k], probe);
        const std::int64_t token = scratch_.tokens[first + k];
        if (excess < 0) tokens += token;
        nearest = ::fminf(nearest, abs(excess));
      }
    }
    if (nearest > error) return tokens;

    tokens = 0;
    ISOKERN_NO_UNROLL
    for (int i = 0; i < tile_.size; ++i) {
      const float excess = key(scratch_.anchors[i], probe);
      const bool below =
          abs(excess) > error ? excess < 0 : exact(i, partner, {edge, edge + 1}) < edge;
      if (below) tokens += scratch_.tokens[i];
    }
    return tokens;
  }

  const Team& team_;
  const Job& job_;
  Scratch& scratch_;
  WarpHistogram<Team, Amount> histogram_;
  WarpTile<Team> tile_;
  const Ball* tile_ball_ = nullptr;
};

}  // namespace isokern::sky::detail
