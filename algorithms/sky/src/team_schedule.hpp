#pragma once

// The GPU's schedule. Each warp works alone: its lanes hold a tile's points in registers, test the
// children of a node together, and read a leaf's points from scratch.

#include <isokern/core/detail/team.hpp>

#include "team_histogram.hpp"

namespace isokern::sky::detail {

struct WarpScratch {
  Probe<float> probes[leaf_size];
  Block blocks[fan_out];
  std::uint32_t counters[1024];
};

template <class Team>
class WarpCounter {
 public:
  ISOKERN_INLINE WarpCounter(const Team& team, const Job& job, WarpScratch& scratch)
      : team_(team), job_(job), scratch_(scratch), histogram_(team, job, scratch.counters) {
    static_assert(sizeof(scratch.counters) == WarpHistogram<Team>::size * sizeof(std::uint32_t));
  }

  ISOKERN_INLINE void run() {
    while (true) {
      std::int64_t index = 0;
      if (team_.lane() == 0) index = core::atomic_add(job_.next_task, 1);
      index = team_.shuffle(index, 0);
      if (index >= job_.tasks) break;
      task_ = make_task(job_, index);
      walk(job_, task_, [this](int level, std::int64_t node) { return open(level, node); });
    }
    histogram_.flush();
  }

 private:
  static constexpr int lanes = Team::lanes;
  static constexpr int held = tile_size / lanes;  ///< Tile points in each lane.
  static constexpr EdgePassLimits limits{2, 8};

  struct Leaf {
    std::int64_t first_point;
    int size;
  };

  /// The place in the tile of this lane's k-th point.
  [[nodiscard]] ISOKERN_INLINE int place(int k) const { return k * lanes + team_.lane(); }

  ISOKERN_INLINE std::uint32_t open(int level, std::int64_t node) {
    histogram_.make_room();
    const Ball& tile = job_.first.tile(task_.tile);
    std::uint32_t children = 0;
    for (int child = team_.lane(); child < fan_out; child += lanes) {
      const std::int64_t index = node * fan_out + child;
      const Encounter encounter = meet(job_, task_, tile, level - 1, index);
      if (encounter.kind == Encounter::one_bin) {
        histogram_.add(encounter.bin(), tile.size * job_.second.node(level - 1, index).size);
      } else if (level == 1 && encounter.needs_opening()) {
        plan_block(job_, tile, job_.second.node(0, index), encounter, limits,
                   scratch_.blocks[child]);
      }
      children |= team_.ballot(encounter.needs_opening()) << (child - team_.lane());
    }
    if (level > 1 || children == 0) return children;

    load_tile(tile);
    for (; children != 0; children &= children - 1) {
      const int child = core::lowest_bit(children);
      count_block(scratch_.blocks[child], node * fan_out + child);
    }
    return 0;
  }

  /// A short tile is padded with copies of its last point, which each method discounts.
  ISOKERN_INLINE void load_tile(const Ball& tile) {
    tile_points_ = static_cast<int>(tile.size);
    ISOKERN_UNROLL
    for (int k = 0; k < held; ++k) {
      const std::int64_t i = task_.first_point() + core::min(place(k), tile_points_ - 1);
      alpha_[k] = to_float(job_.first.point(i) - tile.centre);
    }
  }

  ISOKERN_INLINE void count_block(const Block& block, std::int64_t leaf_index) {
    const Ball& ball = job_.second.node(0, leaf_index);
    const Leaf leaf{leaf_index * leaf_size, static_cast<int>(ball.size)};
    for (int j = team_.lane(); j < leaf.size; j += lanes) {
      scratch_.probes[j] = make_probe(job_.second.point(leaf.first_point + j), ball);
    }
    team_.warp_barrier();
    if (block.method == Block::by_ruler) {
      histogram_.cover(block.ruler.first_bin, block.ruler.cells);
      block.ruler.in_chord ? count_by_ruler<true>(block, leaf) : count_by_ruler<false>(block, leaf);
    } else {
      histogram_.cover(block.straddled.first - 1, block.straddled.size() + 1);
      block.method == Block::by_edge ? count_by_edge(block, leaf) : count_exactly(block, leaf);
    }
    team_.warp_barrier();
  }

  [[nodiscard]] ISOKERN_INLINE int exact(int k, std::int64_t j, EdgeRange range) const {
    return exact_bin(job_.first.point(task_.first_point() + place(k)), job_.second.point(j),
                     job_.edges, range);
  }

  ISOKERN_INLINE void count_exactly(const Block& block, const Leaf& leaf) {
    const EdgeRange range = block.straddled;
    for (int i = team_.lane(); i < tile_points_; i += lanes) {
      const std::int64_t row = task_.first_point() + i;
      const Vector<double> point = job_.first.point(row);
      for (std::int64_t j = leaf.first_point; j < leaf.first_point + leaf.size; ++j) {
        if (job_.distinct_rows && j <= row) continue;
        histogram_.add(exact_bin(point, job_.second.point(j), job_.edges, range), 1);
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
    if (team_.lane() == 0) histogram_.add(range.last - 1, tile_points_ * leaf.size - counted);
  }

  /// This lane's pairs that do not reach `edge`.
  ISOKERN_INLINE int count_below(int edge, const Filter filter, const Leaf& leaf) const {
    const float threshold = filter.threshold(job_.edges[edge]);
    Anchor<float> anchors[held];
    ISOKERN_UNROLL
    for (int k = 0; k < held; ++k) {
      anchors[k] = make_anchor(alpha_[k], filter.shift);
      anchors[k].base =
          place(k) < tile_points_ ? anchors[k].base - threshold : core::infinity<float>();
    }
    std::uint32_t below = 0;
    auto nearest = core::infinity<float>();
    ISOKERN_UNROLL_BY_4
    for (int j = 0; j < leaf.size; ++j) {
      const Probe<float> probe = scratch_.probes[j];
      ISOKERN_UNROLL
      for (int k = 0; k < held; ++k) {
        const float excess = key(anchors[k], probe);
        below += core::bit_cast<std::uint32_t>(excess) >> 31;
        nearest = ::fminf(nearest, abs(excess));
      }
    }
    if (nearest > filter.error) return static_cast<int>(below);

    below = 0;
    for (int j = 0; j < leaf.size; ++j) {
      ISOKERN_UNROLL
      for (int k = 0; k < held; ++k) {
        const float excess = key(anchors[k], scratch_.probes[j]);
        const bool sure = abs(excess) > filter.error;
        below += sure ? excess < 0 : exact(k, leaf.first_point + j, {edge, edge + 1}) < edge;
      }
    }
    return static_cast<int>(below);
  }

  template <bool InChord>
  ISOKERN_INLINE void count_by_ruler(const Block& block, const Leaf& leaf) {
    const Ruler ruler = block.ruler;
    std::uint32_t* const cells = histogram_.counter(ruler.first_bin);
    Anchor<float> anchors[held];
    std::uint32_t masks[held];  // Padding all lands in cell 0.
    ISOKERN_UNROLL
    for (int k = 0; k < held; ++k) {
      anchors[k] = make_anchor(alpha_[k], block.filter.shift);
      masks[k] = place(k) < tile_points_ ? Ruler::cell_mask : 0;
    }
    const auto read = [&](int k, const Probe<float>& probe) {
      return core::bit_cast<std::uint32_t>(ruler.read<InChord>(key(anchors[k], probe)));
    };

    // Every pair is counted as it reads, with no branch; the doubtful ones are moved afterwards.
    std::uint32_t doubtful_probes = 0;
    ISOKERN_UNROLL_BY_4
    for (int j = 0; j < leaf.size; ++j) {
      const Probe<float> probe = scratch_.probes[j];
      std::uint32_t least_fraction = ~0U;
      ISOKERN_UNROLL
      for (int k = 0; k < held; ++k) {
        const std::uint32_t reading = read(k, probe);
        core::atomic_add(cells + Ruler::cell(reading, masks[k]), 1);
        least_fraction = core::min(least_fraction, Ruler::fraction(reading));
      }
      if (least_fraction < ruler.doubt) doubtful_probes |= 1U << j;
    }
    if (team_.lane() == 0) core::atomic_add(cells, (tile_points_ - tile_size) * leaf.size);

    for (; doubtful_probes != 0; doubtful_probes &= doubtful_probes - 1) {
      const int j = core::lowest_bit(doubtful_probes);
      ISOKERN_UNROLL
      for (int k = 0; k < held; ++k) {
        const std::uint32_t reading = read(k, scratch_.probes[j]);
        if (masks[k] == 0 || Ruler::fraction(reading) >= ruler.doubt) continue;
        const int bin = ruler.first_bin + Ruler::cell(reading);
        if (bin < 0 || bin > job_.bins) continue;
        if (exact(k, leaf.first_point + j, {bin, bin + 1}) == bin) continue;
        histogram_.add(bin, -1);
        histogram_.add(bin - 1, 1);
      }
    }
  }

  const Team& team_;
  const Job& job_;
  WarpScratch& scratch_;
  WarpHistogram<Team> histogram_;
  Task task_{};
  int tile_points_ = 0;
  Vector<float> alpha_[held] = {};
};

struct TeamSchedule {
  Job job;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    WarpCounter<Team>(team, job, team.template scratch<WarpScratch>()[team.warp()]).run();
  }
};

template <int Lanes, class Exec>
void count_with_teams(const Exec& exec, const Job& job) {
  constexpr int warps = core::is_gpu<Exec> ? 4 : 1;
  const std::int64_t resident = core::max(exec.concurrency() / (warps * Lanes), 1);
  const auto teams = static_cast<int>(core::min(resident, core::ceil_div(job.tasks, warps)));
  core::launch_teams<Lanes, Kokkos::LaunchBounds<warps * 32, 5>>(
      "isokern::sky::count_pairs::teams", exec, {teams, warps, warps * sizeof(WarpScratch)},
      TeamSchedule{job});
}

}  // namespace isokern::sky::detail
