// Labelling on a CPU, where mispredicted branches cost most. Each pixel takes a neighbour behind it
// as its parent, which needs no search; only where two trees meet is there a union.

#include "label_sequential.hpp"

#include <algorithm>
#include <isokern/core/detail/simd.hpp>
#include <span>

namespace isokern::pixel::detail::ISOKERN_SIMD_LEVEL {
namespace {

// Both maps give a pixel's cell, which holds its digi's index plus one. Threads go through digis in
// order, so what earlier runs left in the grid is too low to be mistaken, and is never cleared.

/// A run's bounding box, with a margin of one cell.
class GridMap {
 public:
  GridMap(std::uint32_t* cells, const Box& box)
      : cells_(cells),
        stride_(stride(box)),
        corner_((box.min_col - 1) * stride_ + box.min_row - 1) {}

  static std::ptrdiff_t stride(const Box& box) { return box.max_row - box.min_row + 3; }
  static std::size_t size(const Box& box) { return stride(box) * (box.max_col - box.min_col + 2); }

  [[nodiscard]] std::uint32_t& cell(int row, int col) const {
    return cells_[col * stride_ + row - corner_];
  }
  [[nodiscard]] std::uint32_t get(int row, int col) const { return cell(row, col); }

 private:
  std::uint32_t* cells_;
  std::ptrdiff_t stride_;
  std::ptrdiff_t corner_;
};

class HashMap {
 public:
  /// Takes 6 words a digi.
  HashMap(std::uint32_t* words, int digis)
      : size_(3U * digis), pixels_(words), cells_(words + size_) {
    std::fill_n(pixels_, size_, none);
    std::fill_n(cells_, size_, 0);
  }

  [[nodiscard]] std::uint32_t& cell(int row, int col) const {
    const std::uint32_t position = position_of(row, col);
    pixels_[position] = pack_pixel(row, col);
    return cells_[position];
  }
  [[nodiscard]] std::uint32_t get(int row, int col) const { return cells_[position_of(row, col)]; }

 private:
  [[nodiscard]] std::uint32_t position_of(int row, int col) const {
    const std::uint32_t pixel = pack_pixel(row, col);
    std::uint32_t position = hash_position(pixel, 0, size_);
    while (pixels_[position] != none && pixels_[position] != pixel) {
      position = next_position(position, size_);
    }
    return position;
  }

  std::uint32_t size_;
  std::uint32_t* pixels_;
  std::uint32_t* cells_;
};

constexpr Box empty_box{max_pixels_across, 0, max_pixels_across, 0};

/// A box with its minima inverted, so that one SIMD maximum extends it.
class Extent {
 public:
  Extent(std::uint16_t row, std::uint16_t col)
      : Extent(bit_cast<Box>((row | std::uint64_t{col} << 32) * 0x10001)) {}
  explicit Extent(const Box& box) : sides_(bit_cast<Sides>(box) ^ minima) {}

  [[nodiscard]] Box with(const Extent& other) const {
    return bit_cast<Box>((sides_ > other.sides_ ? sides_ : other.sides_) ^ minima);
  }

 private:
  using Sides = simd::Vector<std::uint16_t, sizeof(Box)>;
  static constexpr Sides minima{0xffff, 0, 0xffff, 0};
  Sides sides_;
};

struct Run {
  Range digis;
  std::uint32_t module;
  Box box;     ///< Of the admitted digis.
  bool plain;  ///< All digis are admitted.
};

/// Labels one run, whose digis it numbers from 0. Takes 4 words a digi.
class RunLabeller {
 public:
  RunLabeller(const LabelJob& job, const Run& run, std::uint32_t* words)
      : job_(job),
        run_(run),
        begin_(run.digis.begin),
        size_(run.digis.size()),
        row_(job.row + begin_),
        col_(job.col + begin_),
        role_(words),
        parent_(reinterpret_cast<int*>(words) + size_),
        number_(parent_ + size_),
        meetings_(number_ + size_) {}

  /// Decides the role of each digi and, unless only a mask is wanted, its parent.
  template <class Map>
  Repeats link(const Map map) const {
    const Repeats repeats = lay_out(map);
    if (repeats.pixels != 0) settle_repeats(map);
    if (job_.mask_only) return repeats;
    if (job_.diagonal) {
      join_neighbours<true>(map);
    } else {
      join_neighbours<false>(map);
    }
    return repeats;
  }

  void write_mask() const {
    if (job_.origin == nullptr) {
      std::transform(role_, role_ + size_, job_.keep + begin_,
                     [](std::uint32_t role) { return role == kept; });
    } else {
      for (int k = 0; k < size_; ++k) job_.keep[job_.origin[begin_ + k]] = role_[k] == kept;
    }
  }

  /// Stages the clusters from `first` on and returns how many there are.
  [[nodiscard]] int stage(int first) const {
    StagedCluster* clusters = job_.staged + first;
    std::uint32_t* labels = job_.staged_of_digi + begin_;
    const std::uint32_t* charges = job_.charge + begin_;
    const int size = size_;
    // First the numbers, and then the sums: apart, neither loop waits for the other's stores.
    int count = 0;
    for (int k = 0; k < size; ++k) {
      if (role_[k] == dropped) [[unlikely]] {
        labels[k] = none;
        continue;
      }
      // The next cluster is opened whether or not it is needed, which saves a branch.
      meetings_[count] = k;
      int& number = number_[root_of(k)];
      const int own = number = std::min(number, count);
      count += own == count;
      labels[k] = first + own;
    }
    for (int index = 0; index < count; ++index) {
      clusters[index] = {0, empty_box, 0, job_.origin_of(begin_ + meetings_[index])};
    }
    for (int k = 0; k < size; ++k) {
      if (labels[k] == none) [[unlikely]] {
        continue;
      }
      StagedCluster& cluster = clusters[labels[k] - first];
      cluster.charge += charges[k];
      cluster.size += role_[k] == kept;
      cluster.box = Extent(cluster.box).with(Extent(row_[k], col_[k]));
    }
    // Without a cluster, the run's module may be invalid or unknown, and have no cut.
    return job_.cuts == 0 || count == 0 ? count : apply_cut(first, count);
  }

 private:
  enum Role : std::uint32_t { kept, holder_of_repeats, merged, dropped };

  [[nodiscard]] int digi_in(std::uint32_t cell) const {
    return static_cast<int>(cell) - begin_ - 1;
  }

  template <class Map>
  [[nodiscard]] Repeats lay_out(const Map map) const {
    Repeats repeats;
    for (int k = 0; k < size_; ++k) {
      if (!run_.plain && !job_.admit(begin_ + k)) [[unlikely]] {
        role_[k] = dropped;
        continue;
      }
      std::uint32_t& cell = map.cell(row_[k], col_[k]);
      int holder = digi_in(cell);
      if (holder < 0) [[likely]] {
        role_[k] = kept;
        cell = begin_ + k + 1;
        continue;
      }
      repeats.pixels += role_[holder] == kept;
      repeats.digis += role_[holder] == kept ? 2 : 1;
      role_[k] = role_[holder] = job_.policy == DuplicatePolicy::sum ? merged : dropped;
      if (job_.displaces(begin_ + k, begin_ + holder)) holder = k;
      role_[holder] = holder_of_repeats;
      cell = begin_ + holder + 1;
    }
    return repeats;
  }

  template <class Map>
  void settle_repeats(const Map map) const {
    const bool drop = job_.policy == DuplicatePolicy::drop_all;
    for (int k = 0; k < size_; ++k) {
      if (role_[k] == merged) parent_[k] = digi_in(map.get(row_[k], col_[k]));
      if (role_[k] != holder_of_repeats) continue;
      role_[k] = drop ? dropped : kept;
      if (drop) map.cell(row_[k], col_[k]) = 0;
    }
  }

  template <bool Diagonal, class Map>
  void join_neighbours(const Map map) const {
    int meetings = 0;
    for (int k = 0, size = size_; k < size; ++k) {
      if (role_[k] != kept) [[unlikely]] {
        continue;
      }
      const int row = row_[k];
      const int col = col_[k];
      // The neighbours behind a pixel fall into at most two groups that do not touch each other.
      int one = digi_in(map.get(row, col - 1));
      int other = digi_in(map.get(row - 1, col));
      if constexpr (Diagonal) {
        const int bridge = one;
        one = max(bridge, digi_in(map.get(row + 1, col - 1)));
        other = max(other, digi_in(map.get(row - 1, col - 1))) | (~bridge >> 31);
      }
      const int parent = max(one, other);
      parent_[k] = parent < 0 ? k : parent;
      // Until clusters are numbered, these words hold the neighbour that was not taken.
      number_[k] = min(one, other);
      meetings_[meetings] = k;
      meetings += min(one, other) >= 0;
    }
    for (int index = 0; index < meetings; ++index) {
      const int a = root_of(meetings_[index]);
      const int b = root_of(number_[meetings_[index]]);
      parent_[max(a, b)] = min(a, b);
    }
    std::fill_n(number_, size_, size_);
  }

  /// Most roots are within three steps, which are taken without asking.
  [[nodiscard]] int root_of(int k) const {
    int root = parent_[parent_[parent_[k]]];
    while (parent_[root] != root) [[unlikely]] {
      root = parent_[root] = parent_[parent_[root]];
    }
    return parent_[k] = root;
  }

  [[nodiscard]] int apply_cut(int first, int count) const {
    const std::int64_t least = job_.least_charge(run_.module);
    StagedCluster* clusters = job_.staged + first;
    int passed = 0;
    for (int index = 0; index < count; ++index) {
      const bool passes = clusters[index].charge >= least;
      number_[index] = passes ? first + passed : static_cast<int>(none);
      clusters[passed] = clusters[index];
      passed += passes;
    }
    if (passed == count) return count;
    for (std::uint32_t& label : std::span(job_.staged_of_digi + begin_, size_)) {
      if (label != none) label = number_[label - first];
    }
    return passed;
  }

  const LabelJob& job_;
  const Run& run_;
  int begin_;
  int size_;
  const std::uint16_t* row_;
  const std::uint16_t* col_;
  std::uint32_t* role_;
  int* parent_;
  int* number_;    ///< Of a root's cluster; above all numbers while it has none.
  int* meetings_;  ///< The digis at which two trees meet; later, each cluster's first.
};

/// The run that starts at `begin`. Its box is empty if it admits no digi.
Run read_run(const LabelJob& job, int begin, int event_end) {
  Run run{{begin, begin}, job.module[begin], empty_box, true};
  const auto extend = [&](int digi) {
    run.box = Extent(run.box).with(Extent(job.row[digi], job.col[digi]));
  };
  int end = begin;
  for (; end < event_end && job.module[end] == run.module; ++end) extend(end);
  run.digis.end = end;
  while (end < event_end && !job.starts_run(end, begin)) ++end;
  if (end == run.digis.end && run.module < job.modules &&
      run.box.max_row < job.outline_of(run.module).rows &&
      run.box.max_col < job.outline_of(run.module).cols) {
    return run;
  }
  run = {{begin, end}, run.module, empty_box, false};
  for (int digi = begin; digi < end; ++digi) {
    if (job.admit(digi)) extend(digi);
  }
  return run;
}

/// One thread's way through its runs.
class Stretch {
 public:
  Stretch(const LabelJob& job, int begin, std::uint32_t* grid)
      : job_(job), words_(job.words + words_per_digi * begin), grid_(grid), staged_(begin) {}

  void label(const Run& run, int event) {
    const RunLabeller labeller(job_, run, words_);
    const bool empty = run.box.min_row > run.box.max_row;
    const std::size_t cells = empty ? 0 : GridMap::size(run.box);
    Repeats repeats;
    if (cells <= grid_cells) {
      if (cells > cleared_) std::fill(grid_ + cleared_, grid_ + cells, 0);
      cleared_ = max(cleared_, cells);
      repeats = labeller.link(GridMap(grid_, run.box));
    } else {
      repeats =
          labeller.link(HashMap(words_ + std::size_t{4} * run.digis.size(), run.digis.size()));
    }
    labeller.write_mask();
    const int count = job_.mask_only ? 0 : labeller.stage(staged_);
    if (empty) return;

    const std::uint32_t slot = event * job_.modules + run.module;
    if (atomic_add(&job_.slots[slot].runs, 1) == 0) {
      job_.slots[slot].first_staged = staged_;
      job_.slots[slot].repeats = repeats;
      job_.cluster_counts[slot] = count;
    }
    std::fill_n(job_.slot_of_staged + staged_, count, slot);
    staged_ += count;
  }

  void close(int end) const {
    std::fill(job_.slot_of_staged + staged_, job_.slot_of_staged + end, none);
  }

 private:
  const LabelJob& job_;
  std::uint32_t* words_;  ///< The first run's, used for all so that they stay in the cache.
  std::uint32_t* grid_;
  std::size_t cleared_ = 0;
  int staged_;
};

}  // namespace

void label_sequentially(const LabelJob& job, Range digis, std::uint32_t* grid) {
  int event = job.events.event_of(digis.begin);
  const Range first_event = job.events.range(event);
  int digi = digis.begin;
  while (digi < min(digis.end, first_event.end) && !job.starts_run(digi, first_event.begin)) ++digi;

  Stretch stretch(job, digi, grid);
  while (digi < digis.end) {
    while (digi == job.events.range(event).end) ++event;
    const Run run = read_run(job, digi, job.events.range(event).end);
    stretch.label(run, event);
    digi = run.digis.end;
  }
  stretch.close(digi);
}

}  // namespace isokern::pixel::detail::ISOKERN_SIMD_LEVEL
