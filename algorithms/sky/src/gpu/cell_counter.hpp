#pragma once

// A warp counts the pairs of a tile and a leaf in space: its lanes hold the tile's points in
// registers, and read the leaf's from scratch. Doubtful pairs wait until each lane has one.

#include "../space_count.hpp"
#include "cell_histogram.hpp"

namespace isokern::sky::detail {

/// What a pair adds to its bin.
enum class Tally { one, weight, separation };

template <Tally What>
using AmountFor = std::conditional_t<What == Tally::one, std::int64_t, Weighed>;

struct CellScratch {
  struct alignas(16) Partner {
    Offset<float> offset;
    std::int64_t weight;
  };
  struct Pair {
    std::uint32_t i;
    std::uint32_t j;
  };
  Partner leaf[leaf_size];
  Pair doubtful[64];
};

template <class Team, Mode By, Tally What>
class WarpCellCounter {
 public:
  using Amount = AmountFor<What>;
  using Histogram = CellHistogram<Team, Amount>;

  ISOKERN_INLINE WarpCellCounter(const Team& team, const Pass& pass, CellScratch& scratch,
                                 int copies, std::uint32_t* words)
      : team_(team),
        job_(pass.job),
        reader_(pass.reader),
        scratch_(scratch),
        histogram_(team, pass.job, copies, words) {}

  ISOKERN_INLINE Histogram& histogram() { return histogram_; }

  /// A short tile is padded with copies of its last point.
  ISOKERN_INLINE void load_tile(const Task& task) {
    const Ball& tile = *task.tile;
    ISOKERN_UNROLL_ON_GPU
    for (int k = 0; k < held; ++k) {
      const std::int64_t i = task.first_point + core::min<std::int64_t>(place(k), tile.size - 1);
      tile_[k] = make_offset(job_.geometry, tile.centre, job_.first.point(i) - tile.centre,
                             1 - job_.geometry.pivot);
      if constexpr (What == Tally::weight) weights_[k] = job_.first.weight(i);
    }
  }

  ISOKERN_INLINE void count_leaf(const Task& task, std::int64_t index, const SpaceFilter& filter) {
    histogram_.make_room(tile_size * leaf_size);
    const std::int64_t start = index * leaf_size;
    const std::uint32_t near = load_leaf(*task.tile, job_.second.node(0, index), start, filter);
    // For each of this lane's points, a bit for each of the leaf's that it is yet to be paired
    // with.
    std::uint32_t unpaired[held];
    ISOKERN_UNROLL_ON_GPU
    for (int k = 0; k < held; ++k) {
      const std::int64_t earlier = job_.distinct_rows ? task.first_point + place(k) + 1 - start : 0;
      const bool pairs = place(k) < task.tile->size && earlier < leaf_size;
      unpaired[k] = pairs ? near & ~0U << core::max<std::int64_t>(earlier, 0) : 0;
    }
    if (filter.is_usable()) {
      reader_.is_even(By) ? count_sure<true>(task, start, filter, near, unpaired)
                          : count_sure<false>(task, start, filter, near, unpaired);
    }
    team_.warp_barrier();
    queue_doubtful(task, start, unpaired);
  }

  /// Counts the doubtful pairs that wait, while there are at least `least`.
  ISOKERN_INLINE void settle(int least) {
    if (waiting_ < least) return;
    team_.warp_barrier();
    waiting_ -= lanes;
    if (waiting_ + team_.lane() >= 0) {
      const CellScratch::Pair pair = scratch_.doubtful[waiting_ + team_.lane()];
      add_exactly(job_, histogram_.rows(), pair.i, pair.j);
    }
    waiting_ = core::max(waiting_, 0);
    team_.warp_barrier();
  }

 private:
  static constexpr int lanes = Team::lanes;
  static constexpr int held = tile_size / lanes;

  /// The place in the tile of this lane's k-th point.
  [[nodiscard]] ISOKERN_INLINE int place(int k) const { return k * lanes + team_.lane(); }

  static ISOKERN_INLINE void add_exactly(const SpaceJob& job, Rows rows, std::int64_t i,
                                         std::int64_t j) {
    job.geometry.for_each_bin(
        job.first.point(i), job.second.point(j), {job.geometry.rows.all(), {}},
        [&](int bin) { job.sums.add(rows, bin, job.amount_of<Amount>(i, j)); });
  }

  /// Returns a bit for each point that may be in range of one of the tile's.
  ISOKERN_INLINE std::uint32_t load_leaf(const Ball& tile, const Ball& leaf, std::int64_t start,
                                         const SpaceFilter& filter) {
    const SpaceGeometry& geometry = job_.geometry;
    const float longest = static_cast<float>(geometry.reach.most) * (1 + 1e-6F) + filter.slack;
    const float shortest =
        core::max(static_cast<float>(geometry.reach.least) * (1 - 1e-6F) - filter.slack, 0.0F);
    std::uint32_t near = 0;
    for (int j = team_.lane(); j < leaf_size; j += lanes) {
      const Vector<double> from_tile = job_.second.point(start + j) - leaf.centre + filter.shift;
      const Offset<float> offset = make_offset(geometry, tile.centre, from_tile, geometry.pivot);
      scratch_.leaf[j] = {offset, What == Tally::weight ? job_.second.weight(start + j) : 0};
      const Vector<float>& p = offset.position;
      const bool in_range = squared_gap(p, tile.half_sides) <= longest * longest &&
                            squared_span(p, tile.half_sides) >= shortest * shortest;
      near |= team_.ballot(j < leaf.size && (in_range || !filter.is_usable()))
              << (j - team_.lane());
    }
    team_.warp_barrier();
    return near;
  }

  /// Leaves the bits of the doubtful pairs in `unpaired`.
  template <bool Even>
  ISOKERN_INLINE void count_sure([[maybe_unused]] const Task& task,
                                 [[maybe_unused]] std::int64_t start, const SpaceFilter& filter,
                                 std::uint32_t near, std::uint32_t (&unpaired)[held]) {
    const auto rows = static_cast<std::uint32_t>(job_.geometry.rows.bins);
    const auto columns = static_cast<std::uint32_t>(job_.geometry.cell_columns.bins);
    const auto search = [](const float* thresholds, EdgeRange range, const float (&keys)[held],
                           Place<float>(&places)[held]) {
      search_keys(thresholds, range, keys, places);
    };
    std::uint32_t doubtful[held] = {};
    ISOKERN_NO_UNROLL
    while (near != 0) {
      const int j = core::lowest_bit(near);
      const std::uint32_t bit = 1U << j;
      near ^= bit;
      const CellScratch::Partner partner = scratch_.leaf[j];
      Keys<float> keys[held];
      ISOKERN_UNROLL_ON_GPU
      for (int k = 0; k < held; ++k) keys[k] = reader_.keys<By>(tile_[k], partner.offset);
      Reading<float> readings[held];
      reader_.read<By, Even>(filter, keys, search, readings);

      [[maybe_unused]] std::uint32_t entries[held];
      [[maybe_unused]] Int128 weights[held];
      [[maybe_unused]] bool counts_any = false;
      ISOKERN_UNROLL_ON_GPU
      for (int k = 0; k < held; ++k) {
        const Place<float> row = readings[k].row;
        const Place<float> column = readings[k].column;
        const bool sure =
            (row.blur < filter.row_limit) & (By == Mode::r || column.blur < filter.column_limit);
        // A sure mu is between the first and the last edge.
        const bool counted = sure & (row.index < rows) &
                             (By != Mode::rppi || column.index < columns) &
                             ((unpaired[k] & bit) != 0);
        if (!sure) doubtful[k] |= bit;
        const std::uint32_t entry = histogram_.entry(row.index * columns + column.index);
        if constexpr (What == Tally::one) {
          if (counted) histogram_.count(entry);
        } else {
          entries[k] = counted ? entry : histogram_.spare_entry();
          counts_any |= counted;
          if constexpr (What == Tally::weight) {
            weights[k] = Int128{weights_[k]} * partner.weight;
          } else {
            weights[k] =
                counted ? job_.amount_of<Weighed>(task.first_point + place(k), start + j).weight
                        : 0;
          }
        }
      }
      if constexpr (What != Tally::one) {
        if (counts_any) histogram_.weigh(entries, weights);
      }
    }
    ISOKERN_UNROLL_ON_GPU
    for (int k = 0; k < held; ++k) unpaired[k] &= doubtful[k];
  }

  ISOKERN_INLINE void queue_doubtful(const Task& task, std::int64_t start,
                                     std::uint32_t (&unpaired)[held]) {
    while (true) {
      int i = -1;
      int j = 0;
      ISOKERN_UNROLL_ON_GPU
      for (int k = 0; k < held; ++k) {
        if (i >= 0 || unpaired[k] == 0) continue;
        i = place(k);
        j = core::lowest_bit(unpaired[k]);
        unpaired[k] &= unpaired[k] - 1;
      }
      const std::uint32_t having = team_.ballot(i >= 0);
      if (having == 0) return;
      if (i >= 0) {
        scratch_.doubtful[waiting_ + core::popcount(having & team_.lanes_below())] = {
            static_cast<std::uint32_t>(task.first_point + i),
            static_cast<std::uint32_t>(start + j)};
      }
      waiting_ += core::popcount(having);
      settle(lanes);
    }
  }

  const Team& team_;
  const SpaceJob& job_;
  const SpaceReader& reader_;
  CellScratch& scratch_;
  Histogram histogram_;
  Offset<float> tile_[held] = {};
  std::int64_t weights_[held] = {};
  int waiting_ = 0;
};

}  // namespace isokern::sky::detail
