#pragma once

#include "../space_filter.hpp"

namespace isokern::sky::detail {

/// A large team's sums of every cell of a pass, in scratch, for one `Rows` at a time. Few cells
/// stand there in several copies, so that the lanes of a warp seldom meet in one.
///
/// A GPU adds 32-bit words natively. A weighed entry is four, lowest first, and the top one also
/// counts the pairs in its upper half. Any word may be moved to the job's sums at any time.
template <class Team, class Amount>
class CellHistogram {
 public:
  static constexpr int words = is_weighed<Amount> ? 4 : 1;
  /// Entries after the last, which take what is in no cell.
  static constexpr int spare_entries = 32;

  /// The most cells that fit in `bytes`.
  static int capacity(std::size_t bytes) {
    return static_cast<int>(bytes / (words * sizeof(std::uint32_t))) - spare_entries;
  }
  static int copies_for(int cells, std::size_t bytes) {
    int copies = 1;
    while (copies < 32 && 2 * copies * cells <= core::min(capacity(bytes), 8192)) copies *= 2;
    return copies;
  }
  static std::size_t bytes_for(int entries) {
    return sizeof(std::uint32_t) * words * (entries + spare_entries);
  }

  /// The whole team makes it.
  ISOKERN_INLINE CellHistogram(const Team& team, const SpaceJob& job, int copies,
                               std::uint32_t* scratch)
      : team_(team), job_(job), copies_(copies), words_(scratch) {
    for (int k = team.rank(); k < words * stride(); k += team.size()) words_[k] = 0;
  }

  [[nodiscard]] ISOKERN_INLINE Rows rows() const { return rows_; }
  /// Only while it is empty.
  ISOKERN_INLINE void set_rows(Rows rows) { rows_ = rows; }

  [[nodiscard]] ISOKERN_INLINE std::uint32_t entry(std::uint32_t cell) const {
    return cell * copies_ + (team_.lane() & (copies_ - 1));
  }
  [[nodiscard]] ISOKERN_INLINE std::uint32_t spare_entry() const {
    return entries() + team_.lane();
  }

  ISOKERN_INLINE void count(std::uint32_t entry) const { core::atomic_add(words_ + entry, 1); }

  /// Adds a pair to each of `to`. The carries go in step, so that their waits overlap.
  template <int Count>
  ISOKERN_INLINE void weigh(const std::uint32_t (&to)[Count], Int128 (&weights)[Count]) const {
    ISOKERN_UNROLL_ON_GPU
    for (int word = 0; word < words - 1; ++word) {
      ISOKERN_UNROLL_ON_GPU
      for (int k = 0; k < Count; ++k) {
        const std::uint32_t old = core::atomic_add(words_ + word * stride() + to[k],
                                                   static_cast<std::uint32_t>(weights[k]));
        weights[k] = (weights[k] + old) >> 32;
      }
    }
    std::int32_t fullest = 0;
    ISOKERN_UNROLL_ON_GPU
    for (int k = 0; k < Count; ++k) {
      const auto old =
          core::atomic_add(top_word(to[k]), static_cast<std::uint32_t>(weights[k]) + one_pair);
      fullest = core::max(fullest, static_cast<std::int32_t>(old >> 16));
    }
    // All the team's threads together cannot add as many again before each has come here.
    if (fullest < 1 << 14) return;
    ISOKERN_UNROLL_ON_GPU
    for (int k = 0; k < Count; ++k) move_entry(to[k]);
  }

  /// A warp calls this before it counts `pairs` more: it keeps plain counts from wrapping.
  ISOKERN_INLINE void make_room(int pairs) {
    if constexpr (!is_weighed<Amount>) {
      constexpr int most_pairs_a_warp = 1 << 26;
      held_ += pairs;
      if (held_ <= most_pairs_a_warp) return;
      move_entries(team_.lane(), Team::lanes);
      held_ = pairs;
    }
  }

  /// The whole team calls this.
  ISOKERN_INLINE void flush() {
    team_.barrier();
    move_entries(team_.rank(), team_.size());
    held_ = 0;
  }

 private:
  static constexpr std::uint32_t one_pair = 1 << 16;

  [[nodiscard]] ISOKERN_INLINE int entries() const { return job_.geometry.cells() * copies_; }
  [[nodiscard]] ISOKERN_INLINE int stride() const { return entries() + spare_entries; }
  [[nodiscard]] ISOKERN_INLINE std::uint32_t* top_word(std::uint32_t entry) const {
    return words_ + (words - 1) * stride() + entry;
  }

  ISOKERN_INLINE void move_entries(int first, int step) const {
    ISOKERN_NO_UNROLL
    for (int entry = first; entry < entries(); entry += step) move_entry(entry);
  }

  ISOKERN_INLINE void move_entry(std::uint32_t entry) const {
    const std::uint32_t top = core::atomic_exchange(top_word(entry), 0);
    const auto cell = static_cast<int>(entry / copies_);
    if constexpr (is_weighed<Amount>) {
      const auto high = static_cast<std::int16_t>(top);
      Weighed amount{high, (top - high) / one_pair};
      ISOKERN_UNROLL_ON_GPU
      for (int word = words - 2; word >= 0; --word) {
        amount.weight =
            (amount.weight << 32) + core::atomic_exchange(words_ + word * stride() + entry, 0);
      }
      if (amount.pairs != 0 || amount.weight != 0) job_.add_cell(rows_, cell, amount);
    } else {
      if (top != 0) job_.add_cell(rows_, cell, std::int64_t{top});
    }
  }

  const Team& team_;
  const SpaceJob& job_;
  int copies_;
  std::uint32_t* words_;
  Rows rows_;
  int held_ = 0;  ///< At least what this warp has counted since it last emptied every entry.
};

}  // namespace isokern::sky::detail
