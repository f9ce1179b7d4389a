#pragma once

// Labelling in plain Kokkos. A team owns the runs that start in its tile of digis. One hash table
// finds both duplicates and neighbours, and a union-find makes each cluster's lowest digi its root.
// Between two barriers, a word of scratch has one owner, or is only read, or is changed only by
// atomics whose outcome does not depend on their order.

#include <isokern/core/detail/team_loops.hpp>

#include "label_job.hpp"

namespace isokern::pixel::detail {

using namespace team_loops;

/// The head of a team's scratch; the working words follow it.
struct alignas(16) LabelHeader {
  int first_start;  ///< Of the runs that start in the tile.
  int last_start;
  int next_start;  ///< The first past the tile.
  int clusters;    ///< Of the span being labelled.
};

/// Labels a span of whole runs, whose digis it numbers from 0. Its working words are in scratch or,
/// for a long span, in global memory.
template <class Team, bool InScratch>
class SpanLabeller {
 public:
  ISOKERN_INLINE SpanLabeller(const Team& team, const LabelJob& job, int event, Range span,
                              LabelHeader& header, std::uint32_t* words)
      : team_(team),
        job_(job),
        first_slot_(event * job.modules),
        begin_(span.begin),
        size_(span.size()),
        header_(header),
        key_(reinterpret_cast<Key*>(words), size_),
        parent_(words + 2 * size_, size_),
        note_(parent_.data() + size_, size_),
        table_(note_.data() + size_, std::size_t{tallies} * size_) {}

  template <bool MaskOnly>
  ISOKERN_INLINE void run() const {
    each_digi([&](int k) { load(k); });
    each_digi([&](int k) { insert(k); });
    each_digi([&](int k) { resolve_and_join(k); });
    if (MaskOnly) return;
    each_digi([&](int k) { find_root(k); });
    each_digi([&](int k) { add_to_root(k); });
    stage_clusters();
  }

 private:
  struct alignas(8) Key {
    std::uint32_t module;  ///< `none` for a digi that is not admitted.
    std::uint32_t pixel;
  };

  /// Table entries for each digi. Later the same words hold each root's tallies.
  static constexpr int table_factor = InScratch ? 6 : 4;
  enum Tally { charge_low, charge_high, min_row, max_row, min_col, max_col, tallies };
  static_assert(words_per_digi == 4 + tallies && table_factor <= tallies);

  /// In a table entry, the pixel occurs more than once; in a note, the digi only adds its charge.
  static constexpr std::uint32_t repeated = 1U << 30;

  template <class Step>
  ISOKERN_INLINE void each_digi(const Step& step) const {
    parallel_for(TeamThreadRange(team_, size_), step);
    team_.team_barrier();
  }

  [[nodiscard]] ISOKERN_INLINE std::uint32_t table_size() const {
    return std::uint32_t{table_factor} * size_;
  }

  [[nodiscard]] ISOKERN_INLINE std::uint32_t& tally(int which, std::uint32_t k) const {
    using Offset = std::conditional_t<InScratch, int, std::size_t>;
    return table_(Offset(which) * size_ + k);
  }

  ISOKERN_INLINE void load(int k) const {
    const int digi = begin_ + k;
    key_(k) = {job_.admit(digi) ? job_.module[digi] : none,
               pack_pixel(job_.row[digi], job_.col[digi])};
    parent_(k) = k;
    ISOKERN_UNROLL
    for (int part = 0; part < table_factor; ++part) tally(part, k) = none;
  }

  [[nodiscard]] ISOKERN_INLINE std::uint32_t home_of(Key key) const {
    return hash_position(key.pixel, key.module, table_size());
  }

  /// Whether `entry` is taken by another pixel than `key`. It has no branch: an empty entry reads
  /// the last key.
  [[nodiscard]] ISOKERN_INLINE bool collides(std::uint32_t entry, Key key) const {
    const Key held = key_(min<std::uint32_t>(entry & ~repeated, size_ - 1));
    return (entry != none) & ((held.pixel != key.pixel) | (held.module != key.module));
  }

  /// Leaves in the pixel's entry the digi that the policy prefers, and notes where the entry is.
  ISOKERN_INLINE void insert(int k) const {
    const Key key = key_(k);
    if (key.module == none) return;
    std::uint32_t position = home_of(key);
    std::uint32_t entry = atomic_compare_exchange(&table_(position), none, k);
    while (collides(entry, key)) {
      position = next_position(position, table_size());
      entry = atomic_compare_exchange(&table_(position), none, k);
    }
    note_(k) = position;
    while (entry != none) {
      const int holder = entry & ~repeated;
      const std::uint32_t wanted =
          (job_.displaces(begin_ + k, begin_ + holder) ? k : holder) | repeated;
      const std::uint32_t seen = atomic_compare_exchange(&table_(position), entry, wanted);
      entry = seen == entry ? none : seen;
    }
  }

  /// The digi that stands for the pixel of `entry`, or `none`.
  [[nodiscard]] ISOKERN_INLINE std::uint32_t survivor(std::uint32_t entry) const {
    const std::uint32_t least_void = job_.policy == DuplicatePolicy::drop_all ? repeated : none;
    return entry >= least_void ? none : entry & ~repeated;
  }

  [[nodiscard]] ISOKERN_INLINE std::uint32_t look_up(Key key) const {
    std::uint32_t position = home_of(key);
    std::uint32_t entry = table_(position);
    while (collides(entry, key)) {
      position = next_position(position, table_size());
      entry = table_(position);
    }
    return survivor(entry);
  }

  /// Hangs the higher digi under the lower. If it had a parent, that is joined in its place.
  ISOKERN_INLINE void join(std::uint32_t a, std::uint32_t b) const {
    while (a != b) {
      const std::uint32_t high = max(a, b);
      b = min(a, b);
      a = atomic_min(&parent_(high), b);
      if (a == high) return;
    }
  }

  /// Looks back only, and skips a neighbour that another of them touches.
  ISOKERN_INLINE void join_neighbours(int k, Key key) const {
    const auto neighbour = [&](std::uint32_t step) {
      return look_up({key.module, key.pixel - step});
    };
    std::uint32_t behind = neighbour(one_col);
    std::uint32_t beside = none;
    if (!job_.diagonal || behind == none) beside = neighbour(one_row);
    if (job_.diagonal && behind == none) {
      behind = neighbour(one_col - one_row);
      if (beside == none) beside = neighbour(one_col + one_row);
    }
    if (behind == none) {
      behind = beside;
      beside = none;
    }
    if (behind != none) join(k, behind);
    if (beside != none) join(k, beside);
  }

  /// If digi k is the first of a run, counts the run, whose clusters are staged from `place` on.
  ISOKERN_INLINE void record_run(int k, std::uint32_t place) const {
    const std::uint32_t module = key_(k).module;
    if (module == none) return;
    int before = k - 1;
    while (before >= 0 && key_(before).module == none) --before;
    if (before >= 0 && key_(before).module == module) return;
    SlotRecord& slot = job_.slots[first_slot_ + module];
    atomic_add(&slot.runs, 1);
    if (place != 0) atomic_max(&slot.first_staged, place);
  }

  /// Afterwards a digi's note is `none` if it is left out, `repeated` if it is merged, else 0.
  ISOKERN_INLINE void resolve_and_join(int k) const {
    const Key key = key_(k);
    std::uint32_t role = none;
    if (key.module != none) {
      SlotRecord& slot = job_.slots[first_slot_ + key.module];
      const std::uint32_t entry = table_(note_(k));
      const std::uint32_t holder = entry & ~repeated;
      if (entry != holder) {
        atomic_add(&slot.repeats.digis, 1);
        if (holder == std::uint32_t(k)) atomic_add(&slot.repeats.pixels, 1);
      }
      if (survivor(entry) == std::uint32_t(k)) {
        role = 0;
      } else if (job_.policy == DuplicatePolicy::sum) {
        role = repeated;
        parent_(k) = holder;
      }
    }
    note_(k) = role;
    job_.keep[job_.origin_of(begin_ + k)] = role == 0;
    if (job_.mask_only) {
      record_run(k, 0);
    } else if (role == 0) {
      join_neighbours(k, key);
    }
  }

  /// Adds the root to the note. A root starts its cluster's tallies with its own values.
  ISOKERN_INLINE void find_root(int k) const {
    if (note_(k) == none) return;
    std::uint32_t root = k;
    for (;;) {
      // Only a long span can have paths long enough to repay shortening.
      const std::uint32_t next = InScratch ? parent_(root) : atomic_load(&parent_(root));
      if (next == root) break;
      root = next;
      if constexpr (!InScratch) atomic_min(&parent_(k), root);
    }
    note_(k) |= root;
    if (root != std::uint32_t(k)) return;
    tally(charge_low, k) = job_.charge[begin_ + k];
    tally(charge_high, k) = 0;
    tally(min_row, k) = tally(max_row, k) = key_(k).pixel / one_row;
    tally(min_col, k) = tally(max_col, k) = key_(k).pixel % one_row;
  }

  /// A root's parent word, which held its own index, goes up by one for each further pixel.
  ISOKERN_INLINE void add_to_root(int k) const {
    const std::uint32_t note = note_(k);
    if (note == none || note == std::uint32_t(k)) return;
    const std::uint32_t root = note & ~repeated;
    // Scratch has no native 64-bit addition.
    const std::uint32_t charge = job_.charge[begin_ + k];
    if (atomic_add(&tally(charge_low, root), charge) + charge < charge) {
      atomic_add(&tally(charge_high, root), 1);
    }
    if (note != root) return;
    atomic_add(&parent_(root), 1);
    const std::uint32_t row = key_(k).pixel / one_row;
    const std::uint32_t col = key_(k).pixel % one_row;
    const std::uint32_t root_pixel = key_(root).pixel;
    if (row < root_pixel / one_row) atomic_min(&tally(min_row, root), row);
    if (row > root_pixel / one_row) atomic_max(&tally(max_row, root), row);
    if (col < root_pixel % one_row) atomic_min(&tally(min_col, root), col);
    if (col > root_pixel % one_row) atomic_max(&tally(max_col, root), col);
  }

  [[nodiscard]] ISOKERN_INLINE std::int64_t charge_of(int root) const {
    return std::int64_t{tally(charge_high, root)} << 32 | tally(charge_low, root);
  }

  [[nodiscard]] ISOKERN_INLINE bool is_passing_root(int k) const {
    return note_(k) == std::uint32_t(k) && charge_of(k) >= job_.least_charge(key_(k).module);
  }

  ISOKERN_INLINE void stage(int root, std::uint32_t place) const {
    const auto bound = [&](Tally which) { return static_cast<std::uint16_t>(tally(which, root)); };
    const std::uint32_t slot = first_slot_ + key_(root).module;
    job_.staged[place] = {charge_of(root),
                          {bound(min_row), bound(max_row), bound(min_col), bound(max_col)},
                          parent_(root) - root + 1,
                          job_.origin_of(begin_ + root)};
    job_.slot_of_staged[place] = slot;
    atomic_add(job_.cluster_counts + slot, 1);
  }

  /// Numbers the roots that pass the cut, in order. A root's number replaces its pixel; any other
  /// digi has the next number in place of its parent.
  ISOKERN_INLINE void stage_clusters() const {
    each_digi([&](int k) { key_(k).pixel = is_passing_root(k) ? 0 : none; });
    parallel_scan(TeamThreadRange(team_, size_), [&](int k, int& clusters, bool final) {
      const bool passes = key_(k).pixel != none;
      if (final) {
        (passes ? key_(k).pixel : parent_(k)) = begin_ + clusters;
        if (k == size_ - 1) header_.clusters = clusters + passes;
      }
      clusters += passes;
    });
    team_.team_barrier();

    each_digi([&](int k) {
      const std::uint32_t place = key_(k).pixel;
      if (place != none) stage(k, place);
      record_run(k, place != none ? place : parent_(k));
      job_.staged_of_digi[begin_ + k] = note_(k) == none ? none : key_(note_(k) & ~repeated).pixel;
      if (k >= header_.clusters) job_.slot_of_staged[begin_ + k] = none;
    });
  }

  const Team& team_;
  const LabelJob& job_;
  std::uint32_t first_slot_;
  int begin_;
  int size_;
  LabelHeader& header_;
  KernelView<Key*> key_;
  KernelView<std::uint32_t*> parent_;
  KernelView<std::uint32_t*> note_;  ///< What each step leaves for the next.
  KernelView<std::uint32_t*> table_;
};

/// `MaskOnly` is the job's own. Without the clusters' steps, a GPU has registers for more teams.
template <bool MaskOnly>
struct LabelByTeams {
  LabelJob job;
  Events tiles;  ///< A team to each.
  int tile;
  int capacity;

  [[nodiscard]] std::size_t scratch_bytes() const {
    return sizeof(LabelHeader) + capacity * words_per_digi * sizeof(std::uint32_t);
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const int event = tiles.event_of(team.league_rank());
    const Range digis = job.events.range(event);
    const int begin = digis.begin + (team.league_rank() - tiles.range(event).begin) * tile;
    const Range own{begin, min(begin + tile, digis.end)};

    ScratchSpace scratch = team_scratch(team);
    LabelHeader& header = scratch.take<LabelHeader>(1)(0);
    const auto words = scratch.take<std::uint32_t>(capacity * words_per_digi);
    if (!find_starts(team, digis, own, header)) return;
    // Only the last run can outgrow the scratch, so then it goes alone.
    const int end = header.next_start;
    Range span{header.first_start, end};
    if (span.size() > capacity && header.last_start > span.begin) span.end = header.last_start;
    ISOKERN_NO_UNROLL
    for (; span.begin < end; span = {span.end, end}) {
      if (span.size() <= capacity) {
        SpanLabeller<Team, true>(team, job, event, span, header, words.data())
            .template run<MaskOnly>();
      } else {
        SpanLabeller<Team, false>(team, job, event, span, header,
                                  job.words + words_per_digi * span.begin)
            .template run<MaskOnly>();
      }
    }
  }

  /// Fills in the header's starts, unless no run starts in the tile.
  template <class Team>
  [[nodiscard]] ISOKERN_INLINE bool find_starts(const Team& team, Range digis, Range own,
                                                LabelHeader& header) const {
    constexpr int unknown = max_batch_size + 1;
    single(PerTeam(team), [&] { header = {unknown, 0, unknown, 0}; });
    team.team_barrier();
    parallel_for(TeamThreadRange(team, own.begin, own.end), [&](int digi) {
      if (!job.starts_run(digi, digis.begin)) return;
      atomic_min(&header.first_start, digi);
      atomic_max(&header.last_start, digi);
    });
    for (int first = own.end;; first += team.team_size()) {
      parallel_for(TeamThreadRange(team, first, min(first + team.team_size(), digis.end + 1)),
                   [&](int digi) {
                     if (digi == digis.end || job.starts_run(digi, digis.begin))
                       atomic_min(&header.next_start, digi);
                   });
      team.team_barrier();
      if (header.first_start == unknown) return false;
      if (header.next_start != unknown) return true;
      team.team_barrier();
    }
  }
};

}  // namespace isokern::pixel::detail
