#pragma once

// The CPU's count of a tile and a leaf in space, in three steps: the keys of the pairs that may be
// in range are gathered, then read, and then tallied.

#include <algorithm>
#include <cstring>

#include "histogram.hpp"
#include "packed_sums.hpp"
#include "space_block.hpp"

namespace isokern::sky::detail {

/// As `search_keys`. For a few edges, a pass over each is faster.
struct SearchLanes {
  void operator()(const float* thresholds, EdgeRange range, const Floats (&keys)[1],
                  Place<Floats> (&places)[1]) const {
    constexpr int most_passes = 4 * float_lanes;
    if (range.size() > most_passes) return one_by_one(thresholds, range, keys[0], places[0]);
    Words index = Words{} + static_cast<std::uint32_t>(range.last - 1);
    Words nearest = Floats(core::infinity<float>()).bits();
    for (int edge = range.first; edge < range.last; ++edge) {
      const Floats excess = keys[0] - Floats(thresholds[edge]);
      index -= excess.bits() >> 31;
      nearest = simd::least_size(nearest, excess.lanes);
    }
    places[0] = {index, -Floats(Floats::Register(nearest))};
  }

  static void one_by_one(const float* thresholds, EdgeRange range, Floats keys,
                         Place<Floats>& place) {
    float each[float_lanes];
    Place<float> found[float_lanes];
    std::memcpy(each, &keys, sizeof(each));
    search_keys(thresholds, range, each, found);
    place = {Words{}, Floats(0.0F)};
    for (int lane = 0; lane < float_lanes; ++lane) {
      place.index[lane] = found[lane].index;
      place.blur.lanes[lane] = found[lane].blur;
    }
  }
};

template <class Amount>
class CellCounter {
 public:
  CellCounter(const SpaceJob& job, ThreadHistogram<SpaceGeometry, Amount>& histogram,
              const SpaceReader& reader, const SpaceBlock& block)
      : block_(block),
        job_(job),
        reader_(reader),
        histogram_(histogram),
        packed_(job, is_weighed<Amount>) {}

  void flush() { packed_.flush(); }

  void count(const SpaceFilter& filter) {
    if (!filter.is_usable()) return count_exactly(filter);
    switch (job_.geometry.mode) {
      case Mode::smu: return count<Mode::smu>(filter);
      case Mode::rppi: return count<Mode::rppi>(filter);
      default: return count<Mode::r>(filter);
    }
  }

 private:
  static constexpr int most_pairs = tile_size * leaf_size;

  /// A pair's number in the block.
  static std::uint32_t pair_number(int i, int j) { return j * tile_size + i; }
  static int in_tile(std::uint32_t pair) { return static_cast<int>(pair % tile_size); }
  static int in_leaf(std::uint32_t pair) { return static_cast<int>(pair / tile_size); }

  template <Mode By>
  void count(const SpaceFilter& filter) {
    const int pairs = By != Mode::r && job_.geometry.has_observer ? gather_keys<By, false>(filter)
                                                                  : gather_keys<By, true>(filter);
    reader_.is_even(By) ? read<By, true>(filter, pairs) : read<By, false>(filter, pairs);
    tally(pairs);
  }

  /// Returns how many pairs it has gathered.
  template <Mode By, bool ByAxis>
  int gather_keys(const SpaceFilter& filter) {
    const SpaceReader reader = reader_;
    const SpaceGeometry& geometry = job_.geometry;
    const Limit longest = Limit::on_squares(geometry.reach.most + filter.slack);
    const Axis& columns = geometry.cell_columns;
    Limit widest;
    Limit deepest;
    if constexpr (By == Mode::rppi) {
      widest = Limit(geometry.squared_edge(geometry.rows.bins) - filter.row_limit);
      deepest = Limit(std::max(-columns.edges[0], columns.edges[columns.bins]) + filter.slack);
    }
    // Within one catalogue, the leaf's point j pairs with the tile's before this one plus j.
    const std::int64_t diagonal =
        job_.distinct_rows ? block_.leaf_start - block_.tile_start : tile_size;

    int pairs = 0;
    for (int r = 0; r * float_lanes < block_.tile_points; ++r) {
      const std::uint32_t reached = block_.gaps_to(block_.boxes[r]).within(longest);
      const Offset<Floats> points = block_.tile.in_register(r);
      const int first = r * float_lanes;
      const std::uint32_t present = first_bits(block_.tile_points - first);
      for (std::uint32_t near = reached & first_bits(block_.leaf_points); near != 0;
           near &= near - 1) {
        const int j = core::lowest_bit(near);
        const Keys<Floats> keys = reader.keys<By, ByAxis>(points, block_.leaf.in_every_lane(j));
        std::uint32_t kept = present;
        if (diagonal < tile_size) kept &= first_bits(diagonal + j - first);
        if constexpr (By == Mode::rppi) {
          const Floats across = fma(-keys.along, keys.along, keys.squared);
          kept &= widest.lanes_within(abs(across)) & deepest.lanes_within(abs(keys.along));
        } else {
          kept &= longest.lanes_within(keys.squared);
        }
        const auto append = [&](std::uint32_t* list, Words values) {
          const Words front = simd::compressed(values, kept);
          std::memcpy(list + pairs, &front, sizeof(front));
        };
        append(squares_, keys.squared.bits());
        if constexpr (By != Mode::r) append(alongs_, keys.along.bits());
        append(pairs_, lane_numbers() + pair_number(first, j));
        pairs += core::popcount(kept);
      }
    }
    return pairs;
  }

  /// Sets `cells_`. The doubtful pairs are counted here.
  template <Mode By, bool Even>
  void read(const SpaceFilter& filter, int pairs) {
    const SpaceReader reader = reader_;
    const SpaceFilter own = filter;
    const auto rows = static_cast<std::uint32_t>(job_.geometry.rows.bins);
    const auto columns = static_cast<std::uint32_t>(job_.geometry.cell_columns.bins);
    for (int first = 0; first < pairs; first += float_lanes) {
      const auto load = [&](std::uint32_t* list) {
        return Floats(Floats::Register(*simd::vectors(list + first)));
      };
      const Keys<Floats> keys[] = {{load(squares_), load(alongs_)}};
      Reading<Floats> readings[1];
      reader.read<By, Even>(own, keys, SearchLanes{}, readings);
      const auto& [row, column] = readings[0];
      const auto sure = row.blur.lanes < own.row_limit && column.blur.lanes < own.column_limit;
      const auto counted = sure && row.index < rows && column.index < columns;
      *simd::vectors(cells_ + first) =
          counted ? row.index * columns + column.index : Words{} + rows * columns;
      const std::uint32_t doubtful = lanes_below(Words(sure), 1);
      if (doubtful != 0) settle(first, doubtful & first_bits(pairs - first), filter);
    }
  }

  __attribute__((noinline)) void settle(int first, std::uint32_t lanes, const SpaceFilter& filter) {
    for (; lanes != 0; lanes &= lanes - 1) {
      const std::uint32_t pair = pairs_[first + core::lowest_bit(lanes)];
      add_exactly(block_.tile_start + in_tile(pair), block_.leaf_start + in_leaf(pair), filter);
    }
  }

  void tally(int pairs) {
    if constexpr (is_weighed<Amount>) {
      packed_.set_rows(histogram_.rows());
      job_.separation_scale == 0 ? tally_weights(pairs) : tally_separations(pairs);
    } else {
      Amount* const sums = histogram_.cells();
      for (int k = 0; k < pairs; ++k) ++sums[cells_[k]];
    }
  }

  void tally_weights(int pairs) {
    packed_.add(cells_, pairs, [&](int k) {
      return Int128{block_.tile_weights[in_tile(pairs_[k])]} *
             block_.leaf_weights[in_leaf(pairs_[k])];
    });
  }

  void tally_separations(int pairs) {
    const SpaceJob job = job_;
    packed_.add(cells_, pairs, [&](int k) {
      if (static_cast<int>(cells_[k]) == job.geometry.cells()) return Int128{0};
      return job
          .amount_of<Weighed>(block_.tile_start + in_tile(pairs_[k]),
                              block_.leaf_start + in_leaf(pairs_[k]))
          .weight;
    });
  }

  void count_exactly(const SpaceFilter& filter) {
    for (std::int64_t j = block_.leaf_start; j < block_.leaf_start + block_.leaf_points; ++j) {
      const std::int64_t end = block_.tile_start + block_.tile_points;
      for (auto i = block_.tile_start; i < (job_.distinct_rows ? std::min(end, j) : end); ++i) {
        add_exactly(i, j, filter);
      }
    }
  }

  void add_exactly(std::int64_t i, std::int64_t j, const SpaceFilter& filter) {
    const auto add = [&](int bin) {
      const auto amount = job_.amount_of<Amount>(i, j);
      // Only a count that is not mirrored has a cell for each bin.
      job_.geometry.mirrored ? job_.sums.add(histogram_.rows(), bin, amount)
                             : histogram_.add(bin, amount);
    };
    job_.geometry.for_each_bin(job_.first.point(i), job_.second.point(j),
                               {filter.rows, filter.columns}, add);
  }

  // These four lists are of the pairs gathered. The first two hold the bits of their keys.
  alignas(vector_bytes) std::uint32_t squares_[most_pairs + float_lanes] = {};
  alignas(vector_bytes) std::uint32_t alongs_[most_pairs + float_lanes] = {};
  alignas(vector_bytes) std::uint32_t pairs_[most_pairs + float_lanes] = {};
  alignas(vector_bytes) std::uint32_t cells_[most_pairs + float_lanes] = {};
  const SpaceBlock& block_;
  const SpaceJob& job_;
  const SpaceReader& reader_;
  ThreadHistogram<SpaceGeometry, Amount>& histogram_;
  PackedSums packed_;
};

}  // namespace isokern::sky::detail
