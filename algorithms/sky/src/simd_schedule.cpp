#include "simd_schedule.hpp"

#include <algorithm>

#include "lanes.hpp"

namespace isokern::sky::detail {
namespace {

constexpr int tile_registers = tile_size / float_lanes;
constexpr EdgePassLimits limits{2, 48};
/// Past this many cells, counting readings one at a time beats a SIMD pass for each cell.
constexpr int most_cells_by_comparison = 2 * register_bytes;

Vector<Floats> broadcast(const Vector<float>& v) { return {Floats(v.x), Floats(v.y), Floats(v.z)}; }
Probe<Floats> broadcast(const Probe<float>& p) { return {broadcast(p.direction), Floats(p.norm)}; }

class SimdCounter {
 public:
  SimdCounter(const Job& job, std::int64_t* histogram) : job_(job), histogram_(histogram) {}

  void run(const Task& task) {
    task_ = task;
    walk(job_, task, [this](int level, std::int64_t node) { return open(level, node); });
  }

 private:
  void add(int bin, std::int64_t pairs) {
    if (job_.is_bin(bin)) histogram_[bin] += pairs;
  }

  std::uint32_t open(int level, std::int64_t node) {
    const Ball& tile = job_.first.tile(task_.tile);
    std::uint32_t children = 0;
    for (int child = 0; child < fan_out; ++child) {
      const std::int64_t index = node * fan_out + child;
      const Encounter encounter = meet(job_, task_, tile, level - 1, index);
      if (encounter.kind == Encounter::none) continue;
      const Ball& ball = job_.second.node(level - 1, index);
      if (encounter.kind == Encounter::one_bin) {
        add(encounter.bin(), tile.size * ball.size);
      } else if (level > 1) {
        children |= 1U << child;
      } else {
        if (loaded_tile_ != task_.tile) load_tile(tile);
        plan_block(job_, tile, ball, encounter, limits, block_);
        count_block(ball, index);
      }
    }
    return children;
  }

  /// A short tile is padded with copies of its last point, which each method discounts.
  void load_tile(const Ball& tile) {
    loaded_tile_ = task_.tile;
    tile_points_ = static_cast<int>(tile.size);
    for (int i = 0; i < tile_size; ++i) {
      const std::int64_t row = task_.first_point() + std::min(i, tile_points_ - 1);
      const Vector<float> alpha = to_float(job_.first.point(row) - tile.centre);
      const int r = i / float_lanes;
      const int lane = i % float_lanes;
      alpha_[r].x.lanes[lane] = alpha.x;
      alpha_[r].y.lanes[lane] = alpha.y;
      alpha_[r].z.lanes[lane] = alpha.z;
      padding_[r].lanes[lane] = i < tile_points_ ? 0 : core::infinity<float>();
      cell_masks_[r][lane] = i < tile_points_ ? Ruler::cell_mask : 0;
    }
  }

  void count_block(const Ball& leaf, std::int64_t index) {
    leaf_start_ = index * leaf_size;
    leaf_points_ = static_cast<int>(leaf.size);
    if (block_.method == Block::exactly) return count_exactly();
    for (int j = 0; j < leaf_points_; ++j) {
      probes_[j] = make_probe(job_.second.point(leaf_start_ + j), leaf);
    }
    const Vector<Floats> shift = broadcast(block_.filter.shift);
    for (int r = 0; r < tile_registers; ++r) anchors_[r] = make_anchor(alpha_[r], shift);
    if (block_.method == Block::by_edge) return count_by_edge();
    block_.ruler.in_chord ? read_ruler<true>() : read_ruler<false>();
    block_.ruler.cells <= most_cells_by_comparison ? tally_by_comparison() : tally_one_by_one();
  }

  [[nodiscard]] int exact(int i, int j, EdgeRange range) const {
    return exact_bin(job_.first.point(task_.first_point() + i), job_.second.point(leaf_start_ + j),
                     job_.edges, range);
  }

  void count_exactly() {
    for (int j = 0; j < leaf_points_; ++j) {
      const std::int64_t earlier = leaf_start_ + j - task_.first_point();
      const std::int64_t rows = job_.distinct_rows && earlier < tile_points_ ? earlier : tile_points_;
      for (int i = 0; i < rows; ++i) add(exact(i, j, block_.straddled), 1);
    }
  }

  void count_by_edge() {
    int counted = 0;
    for (int edge = block_.straddled.first; edge < block_.straddled.last; ++edge) {
      const int below = count_below(edge);
      add(edge - 1, below - counted);
      counted = below;
    }
    add(block_.straddled.last - 1, tile_points_ * leaf_points_ - counted);
  }

  [[nodiscard]] int count_below(int edge) const {
    constexpr int together = 2;  // Registers of tile points that share each probe's loads.
    const Floats threshold(block_.filter.threshold(job_.edges[edge]));
    const auto sure_from = core::bit_cast<std::uint32_t>(block_.filter.error) + 1;
    Words below{};
    int correction = 0;
    for (int r = 0; r * float_lanes < tile_points_; r += together) {
      Anchor<Floats> anchors[together];
      for (int k = 0; k < together; ++k) {
        anchors[k] = {anchors_[r + k].arm, anchors_[r + k].base - threshold + padding_[r + k]};
      }
      Words nearest = ~Words{};
      for (int j = 0; j < leaf_points_; ++j) {
        const Probe<Floats> probe = broadcast(probes_[j]);
        for (const auto& anchor : anchors) {
          const Floats excess = key(anchor, probe);
          below += excess.bits() >> 31;
          nearest = least(nearest, abs(excess).bits());
        }
      }
      if (!any_below(nearest, sure_from)) continue;
      for (int k = 0; k < together; ++k) correction += correct_below(edge, r + k, anchors[k]);
    }
    return static_cast<int>(sum(below)) + correction;
  }

  /// What the doubtful pairs of register `r` change in the count that their signs gave.
  [[nodiscard]] int correct_below(int edge, int r, Anchor<Floats> anchor) const {
    int correction = 0;
    for (int j = 0; j < leaf_points_; ++j) {
      const Floats excess = key(anchor, broadcast(probes_[j]));
      for (int lane = 0; lane < float_lanes; ++lane) {
        if (std::abs(excess.lanes[lane]) > block_.filter.error) continue;
        const bool below = exact(r * float_lanes + lane, j, {edge, edge + 1}) < edge;
        correction += (below ? 1 : 0) - (std::signbit(excess.lanes[lane]) ? 1 : 0);
      }
    }
    return correction;
  }

  /// Fills `readings_`, and moves the pairs that they put in the wrong bin.
  template <bool InChord>
  void read_ruler() {
    const Ruler ruler = block_.ruler;
    for (int j = 0; j < leaf_points_; ++j) {
      const Probe<Floats> probe = broadcast(probes_[j]);
      Words least_fraction = ~Words{};
      for (int r = 0; r < tile_registers; ++r) {
        const Words reading = ruler.read<InChord>(key(anchors_[r], probe)).bits();
        readings_[j][r] = reading;
        least_fraction = least(least_fraction, Ruler::fraction(reading));
      }
      if (any_below(least_fraction, ruler.doubt)) correct_readings(j);
    }
  }

  [[nodiscard]] std::uint32_t reading(int i, int j) const {
    return readings_[j][i / float_lanes][i % float_lanes];
  }

  __attribute__((noinline)) void correct_readings(int j) {
    const Ruler& ruler = block_.ruler;
    for (int r = 0; r < tile_registers; ++r) {
      if (!any_below(Ruler::fraction(readings_[j][r]), ruler.doubt)) continue;
      for (int i = r * float_lanes; i < std::min((r + 1) * float_lanes, tile_points_); ++i) {
        if (Ruler::fraction(reading(i, j)) >= ruler.doubt) continue;
        const int bin = ruler.first_bin + Ruler::cell(reading(i, j));
        if (bin < 0 || bin > job_.bins || exact(i, j, {bin, bin + 1}) == bin) continue;
        add(bin, -1);
        add(bin - 1, 1);
      }
    }
  }

  void tally_one_by_one() {
    for (int j = 0; j < leaf_points_; ++j) {
      for (int i = 0; i < tile_points_; ++i) {
        add(block_.ruler.first_bin + Ruler::cell(reading(i, j)), 1);
      }
    }
  }

  /// Packs the cells into bytes, and counts the bytes equal to each cell. Cell 0, where the padding
  /// lands, gets the rest.
  void tally_by_comparison() {
    constexpr int packs_a_probe = tile_registers / 4;
    constexpr int together = 4;  // Cells that share each load.
    Bytes packs[leaf_size * packs_a_probe];
    for (int j = 0; j < leaf_points_; ++j) {
      for (int p = 0; p < packs_a_probe; ++p) {
        const auto cells = [&](int k) { return readings_[j][4 * p + k] & cell_masks_[4 * p + k]; };
        constexpr int shift = Ruler::fraction_bits;
        packs[j * packs_a_probe + p] = Bytes(cells(0) >> shift | cells(1) >> (shift - 8) |
                                             cells(2) << (16 - shift) | cells(3) << (24 - shift));
      }
    }
    const int size = leaf_points_ * packs_a_probe;
    int rest = tile_points_ * leaf_points_;
    for (int cell = 1; cell < block_.ruler.cells; cell += together) {
      // A byte counts to 255.
      for (int start = 0; start < size; start += 128) {
        Bytes tallies[together] = {};
        for (int p = start; p < std::min(start + 128, size); ++p) {
          for (int k = 0; k < together; ++k) {
            count_equal(packs[p], static_cast<std::uint8_t>(cell + k), tallies[k]);
          }
        }
        for (int k = 0; k < together; ++k) {
          const auto pairs = static_cast<int>(sum(tallies[k]));
          add(block_.ruler.first_bin + cell + k, pairs);
          rest -= pairs;
        }
      }
    }
    add(block_.ruler.first_bin, rest);
  }

  Vector<Floats> alpha_[tile_registers];
  Floats padding_[tile_registers];  ///< 0 for a point, infinity for padding.
  Words cell_masks_[tile_registers];
  Anchor<Floats> anchors_[tile_registers];
  Words readings_[leaf_size][tile_registers];
  Probe<float> probes_[leaf_size];
  const Job& job_;
  std::int64_t* histogram_;
  Task task_{};
  Block block_{};
  std::int64_t loaded_tile_ = -1;
  std::int64_t leaf_start_ = 0;
  int tile_points_ = 0;
  int leaf_points_ = 0;
};

}  // namespace

void count_with_simd(const Job& job, std::int64_t* histogram) {
  std::fill_n(histogram, job.bins, 0);
  SimdCounter counter(job, histogram);
  for (std::int64_t index = 0; (index = core::atomic_add(job.next_task, 1)) < job.tasks;) {
    counter.run(make_task(job, index));
  }
  for (int bin = 0; bin < job.bins; ++bin) {
    if (histogram[bin] != 0) core::atomic_add(job.counts + bin, histogram[bin]);
  }
}

}  // namespace isokern::sky::detail
