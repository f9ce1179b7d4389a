#pragma once

// The CPU's count of a tile and a leaf in wide bins of r. For each edge and register, the leaf's
// points are wholly within the edge, beyond it, or else compared with it in every lane.

#include "histogram.hpp"
#include "lane_weights.hpp"
#include "space_block.hpp"

namespace isokern::sky::detail {

template <class Amount>
class ShellCounter {
 public:
  static constexpr int most_edges = 32;

  ShellCounter(const SpaceJob& job, ThreadHistogram<SpaceGeometry, Amount>& histogram,
               const SpaceBlock& block)
      : block_(block), job_(job), histogram_(histogram) {}

  /// `all` is what the block's pairs amount to.
  void count(const SpaceFilter& filter, const Amount& all) {
    const EdgeRange range = filter.rows;
    for (int edge = range.first; edge < range.last; ++edge) {
      const double length = job_.geometry.rows.edges[edge];
      const double slack = filter.slack;
      shells_[edge - range.first] = {Words{},
                                     Amount{},
                                     edge,
                                     static_cast<float>(length * length),
                                     Limit::on_squares(length - slack),
                                     Limit::on_squares(length + slack),
                                     Limit(slack * (2 * length + slack))};
    }
    const std::uint32_t present = first_bits(block_.leaf_points);
    for (int r = 0; r * float_lanes < block_.tile_points; ++r) {
      const LeafSquares gaps = block_.gaps_to(block_.boxes[r]);
      const LeafSquares spans = block_.spans_to(block_.boxes[r]);
      const Amount of_register =
          amount_of(block_.tile_weights + std::ptrdiff_t{r} * float_lanes,
                    first_bits(std::min(block_.tile_points - r * float_lanes, float_lanes)));
      for (int k = range.size() - 1; k >= 0; --k) {
        Shell& shell = shells_[k];
        const std::uint32_t near = gaps.within(shell.outer) & present;
        if (near == 0) break;
        const std::uint32_t within = near & spans.within(shell.inner);
        shell.amount =
            shell.amount + pairs_between(of_register, amount_of(block_.leaf_weights, within));
        if (near != within) compare(r, near ^ within, shell);
      }
    }
    histogram_.add_by_edge(range, all, [&](int edge) {
      const Shell& shell = shells_[edge - range.first];
      return with_pairs(shell.amount, shell.compared);
    });
  }

 private:
  /// An edge, and the pairs below it. Those that were compared are counted by lane.
  struct Shell {
    Words compared;
    Amount amount;
    int edge;
    float threshold;
    Limit inner;  ///< A squared distance within this is surely below the edge,
    Limit outer;  ///< and one beyond this surely not.
    Limit doubt;  ///< On its difference from the threshold.
  };

  /// Of the points that have a bit.
  static Amount amount_of([[maybe_unused]] const std::int64_t* weights, std::uint32_t points) {
    if constexpr (is_weighed<Amount>) {
      std::int64_t weight = 0;
      for (auto left = points; left != 0; left &= left - 1)
        weight += weights[core::lowest_bit(left)];
      return {weight, core::popcount(points)};
    } else {
      return core::popcount(points);
    }
  }

  static Amount pairs_between(const Amount& some, const Amount& others) {
    if constexpr (is_weighed<Amount>) {
      return {some.weight * others.weight, some.pairs * others.pairs};
    } else {
      return some * others;
    }
  }

  /// Adds the pairs of register `r` with the leaf's `points` that are below the edge.
  ISOKERN_INLINE void compare(int r, std::uint32_t points, Shell& shell) const {
    const Floats never(core::infinity<float>());
    const Floats::Register threshold = Floats(-shell.threshold).lanes;
    const Floats start(lane_numbers() < std::uint32_t(block_.tile_points - r * float_lanes)
                           ? threshold
                           : never.lanes);
    const Vector<Floats> position = block_.tile.in_register(r).position;
    Words count{};
    Words nearest = never.bits();
    LaneWeights weights;
    for (auto left = points; left != 0; left &= left - 1) {
      const int j = core::lowest_bit(left);
      const Vector<Floats> d = block_.leaf.in_every_lane(j).position - position;
      const Floats excess = fma(d.x, d.x, fma(d.y, d.y, fma(d.z, d.z, start)));
      count += excess.bits() >> 31;
      nearest = simd::least_size(nearest, excess.lanes);
      if constexpr (is_weighed<Amount>) {
        const std::int64_t weight = block_.leaf_weights[j];
        weights.add(excess, LaneWeights::low_part(weight), LaneWeights::high_part(weight));
      }
    }
    if (shell.doubt.lanes_within(Floats(Floats::Register(nearest))) != 0) {
      shell.amount = shell.amount + compared_exactly(r, points, shell.edge);
      return;
    }
    shell.compared += count;
    if constexpr (is_weighed<Amount>) {
      shell.amount.weight += weights.times(block_.tile_weights + std::ptrdiff_t{r} * float_lanes);
    }
  }

  [[nodiscard]] __attribute__((noinline)) Amount compared_exactly(int r, std::uint32_t points,
                                                                  int edge) const {
    Amount amount{};
    for (; points != 0; points &= points - 1) {
      const std::int64_t j = block_.leaf_start + core::lowest_bit(points);
      for (int place = r * float_lanes; place < std::min((r + 1) * float_lanes, block_.tile_points);
           ++place) {
        const std::int64_t i = block_.tile_start + place;
        if (job_.geometry.is_below(job_.first.point(i), job_.second.point(j), edge)) {
          amount = amount + job_.amount_of<Amount>(i, j);
        }
      }
    }
    return amount;
  }

  Shell shells_[most_edges] = {};
  const SpaceBlock& block_;
  const SpaceJob& job_;
  ThreadHistogram<SpaceGeometry, Amount>& histogram_;
};

}  // namespace isokern::sky::detail
