#pragma once

// The CPU's count of a tile and a leaf in space, in three steps: the keys of the pairs that may be
// in range are gathered, then read, and then tallied.

#include <algorithm>
#include <cstring>

#include "../space_filter.hpp"
#include "histogram.hpp"
#include "lanes.hpp"
#include "packed_sums.hpp"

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
              const SpaceReader& reader)
      : job_(job), reader_(reader), histogram_(histogram), packed_(job, is_weighed<Amount>) {}

  void flush() { packed_.flush(); }

  void count(const Task& task, std::int64_t index, const SpaceFilter& filter) {
    load_tile(task);
    leaf_start_ = index * leaf_size;
    leaf_points_ = static_cast<int>(job_.second.node(0, index).size);
    if (!filter.is_usable()) return count_exactly(filter);
    load_leaf(*task.tile, job_.second.node(0, index), filter);
    switch (job_.geometry.mode) {
      case Mode::smu: return count<Mode::smu>(filter);
      case Mode::rppi: return count<Mode::rppi>(filter);
      default: return count<Mode::r>(filter);
    }
  }

 private:
  static constexpr int leaf_registers = leaf_size / float_lanes;
  static constexpr int most_pairs = tile_size * leaf_size;

  /// A box around the points of one register.
  struct Box {
    Vector<float> centre;
    Vector<float> half_sides;
  };

  /// A pair's number in the block.
  static std::uint32_t pair_number(int i, int j) { return j * tile_size + i; }
  static int in_tile(std::uint32_t pair) { return static_cast<int>(pair % tile_size); }
  static int in_leaf(std::uint32_t pair) { return static_cast<int>(pair / tile_size); }

  /// The offsets of a tile's or a leaf's points, to be read one at a time or in registers.
  template <int Size>
  struct alignas(vector_bytes) Offsets {
    float x[Size], y[Size], z[Size], height[Size], depth[Size];

    void set(int index, const Offset<float>& offset) {
      x[index] = offset.position.x;
      y[index] = offset.position.y;
      z[index] = offset.position.z;
      height[index] = offset.height;
      depth[index] = offset.depth;
    }
    [[nodiscard]] Offset<Floats> in_register(int r) const {
      return read([&](const float* values) {
        Floats::Register lanes;
        std::memcpy(&lanes, values + std::ptrdiff_t{r} * float_lanes, sizeof(lanes));
        return Floats(lanes);
      });
    }
    [[nodiscard]] Offset<Floats> in_every_lane(int index) const {
      return read([&](const float* values) { return Floats(values[index]); });
    }
    template <class Read>
    [[nodiscard]] Offset<Floats> read(const Read& from) const {
      return {{from(x), from(y), from(z)}, from(height), from(depth)};
    }
  };

  /// A short tile is padded with copies of its last point.
  void load_tile(const Task& task) {
    if (tile_start_ == task.first_point) return;
    const Vector<double>& centre = task.tile->centre;
    tile_start_ = task.first_point;
    tile_points_ = static_cast<int>(task.tile->size);
    for (int r = 0; r * float_lanes < tile_points_; ++r) {
      Vector<double> low = job_.first.point(tile_start_ + std::int64_t{r} * float_lanes) - centre;
      Vector<double> high = low;
      for (int i = r * float_lanes; i < (r + 1) * float_lanes; ++i) {
        const std::int64_t row = tile_start_ + std::min(i, tile_points_ - 1);
        const Vector<double> offset = job_.first.point(row) - centre;
        widen(low, high, offset);
        tile_.set(i, make_offset(job_.geometry, centre, offset, 1 - job_.geometry.pivot));
        tile_weights_[i] = job_.first.weight(row);
      }
      boxes_[r] = {to_float(0.5 * (low + high)), to_float(0.5 * (high - low))};
    }
  }

  /// A tree's last leaf is padded too, so all its places can be read.
  void load_leaf(const Ball& tile, const Ball& leaf, const SpaceFilter& filter) {
    const SpaceGeometry geometry = job_.geometry;
    const Tree tree = job_.second;
    const Vector<double> centre = tile.centre;
    for (int j = 0; j < leaf_size; ++j) {
      const Vector<double> offset = tree.point(leaf_start_ + j) - leaf.centre + filter.shift;
      leaf_.set(j, make_offset(geometry, centre, offset, geometry.pivot));
    }
    for (int j = 0; is_weighed<Amount> && j < leaf_size; ++j)
      leaf_weights_[j] = tree.weight(leaf_start_ + j);
  }

  /// A bit for each of the first `count` of up to 32.
  static std::uint32_t first_bits(std::int64_t count) {
    return static_cast<std::uint32_t>((std::uint64_t{1} << std::clamp<std::int64_t>(count, 0, 32)) -
                                      1);
  }

  /// Floats that are not negative are in the order of their bits.
  static std::uint32_t lanes_up_to(Floats sizes, double limit) {
    return lanes_below(sizes.bits(), float_bits(static_cast<float>(limit * (1 + 1e-6))) + 1);
  }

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
    const double longest = geometry.reach.most + filter.slack;
    const double widest = geometry.squared_edge(geometry.rows.bins) - filter.row_limit;
    const Axis& columns = geometry.cell_columns;
    const double deepest =
        By == Mode::rppi ? std::max(-columns.edges[0], columns.edges[columns.bins]) + filter.slack
                         : 0;
    // Within one catalogue, the leaf's point j pairs with the tile's before this one plus j.
    const std::int64_t diagonal = job_.distinct_rows ? leaf_start_ - tile_start_ : tile_size;
    Words lane_numbers{};
    for (int lane = 0; lane < float_lanes; ++lane) lane_numbers[lane] = lane;

    int pairs = 0;
    for (int r = 0; r * float_lanes < tile_points_; ++r) {
      const Vector<Floats> centre = broadcast(boxes_[r].centre);
      const Vector<Floats> half_sides = broadcast(boxes_[r].half_sides);
      std::uint32_t near = 0;
      for (int k = 0; k < leaf_registers; ++k) {
        const Floats gap = squared_gap(leaf_.in_register(k).position - centre, half_sides);
        near |= lanes_up_to(gap, longest * longest) << k * float_lanes;
      }
      const Offset<Floats> points = tile_.in_register(r);
      const int first = r * float_lanes;
      const std::uint32_t present = first_bits(tile_points_ - first);
      for (near &= first_bits(leaf_points_); near != 0; near &= near - 1) {
        const int j = core::lowest_bit(near);
        const Keys<Floats> keys = reader.keys<By, ByAxis>(points, leaf_.in_every_lane(j));
        std::uint32_t kept = present;
        if (diagonal < tile_size) kept &= first_bits(diagonal + j - first);
        if constexpr (By == Mode::rppi) {
          const Floats across = fma(-keys.along, keys.along, keys.squared);
          kept &= lanes_up_to(abs(across), widest) & lanes_up_to(abs(keys.along), deepest);
        } else {
          kept &= lanes_up_to(keys.squared, longest * longest);
        }
        const auto append = [&](std::uint32_t* list, Words values) {
          const Words front = simd::compressed(values, kept);
          std::memcpy(list + pairs, &front, sizeof(front));
        };
        append(squares_, keys.squared.bits());
        if constexpr (By != Mode::r) append(alongs_, keys.along.bits());
        append(pairs_, lane_numbers + pair_number(first, j));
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
      add_exactly(tile_start_ + in_tile(pair), leaf_start_ + in_leaf(pair), filter);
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
      return Int128{tile_weights_[in_tile(pairs_[k])]} * leaf_weights_[in_leaf(pairs_[k])];
    });
  }

  void tally_separations(int pairs) {
    const SpaceJob job = job_;
    packed_.add(cells_, pairs, [&](int k) {
      if (static_cast<int>(cells_[k]) == job.geometry.cells()) return Int128{0};
      return job
          .amount_of<Weighed>(tile_start_ + in_tile(pairs_[k]), leaf_start_ + in_leaf(pairs_[k]))
          .weight;
    });
  }

  void count_exactly(const SpaceFilter& filter) {
    for (std::int64_t j = leaf_start_; j < leaf_start_ + leaf_points_; ++j) {
      const std::int64_t end = tile_start_ + tile_points_;
      for (auto i = tile_start_; i < (job_.distinct_rows ? std::min(end, j) : end); ++i) {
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
  Offsets<tile_size> tile_ = {};
  Offsets<leaf_size> leaf_ = {};
  Box boxes_[tile_registers] = {};
  std::int64_t tile_weights_[tile_size] = {};
  std::int64_t leaf_weights_[leaf_size] = {};
  std::int64_t tile_start_ = -1;
  std::int64_t leaf_start_ = 0;
  int tile_points_ = 0;
  int leaf_points_ = 0;
  const SpaceJob& job_;
  const SpaceReader& reader_;
  ThreadHistogram<SpaceGeometry, Amount>& histogram_;
  PackedSums packed_;
};

}  // namespace isokern::sky::detail
