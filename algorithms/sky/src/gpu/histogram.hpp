#pragma once

#include "../sphere_block.hpp"

namespace isokern::sky::detail {

/// A window of bins in scratch, in 32-bit words: GPUs add those natively.
template <class Amount>
struct Window {
  static constexpr int size = is_weighed<Amount> ? 128 : 1024;
  static constexpr int weight_words = 4;
  std::uint32_t pairs[size];
  std::uint32_t weights[is_weighed<Amount> ? size : 1][weight_words];
};

/// A warp's sums for one `Rows` and a window of bins, which follow the work. Whatever falls outside
/// goes straight to the job's sums.
template <class Team, class Amount>
class WarpHistogram {
 public:
  ISOKERN_INLINE WarpHistogram(const Team& team, const DeviceHistogram& sums,
                               Window<Amount>& window)
      : team_(team), sums_(sums), window_(window) {
    for (int k = team.lane(); k < size; k += Team::lanes) clear(k);
    team.warp_barrier();
  }

  /// Any lane may call this alone. `amount` may be negative, to take back what was added; if it is
  /// weighed, only before the next flush.
  ISOKERN_INLINE void add(Rows rows, int bin, const Amount& amount) const {
    const int k = bin - first_bin_;
    if (rows == rows_ && static_cast<unsigned>(k) < size &&
        pairs_of(amount) <= most_pairs_a_child) {
      core::atomic_add(window_.pairs + k, static_cast<std::uint32_t>(pairs_of(amount)));
      if constexpr (is_weighed<Amount>) atomic_add_wide<words>(window_.weights[k], amount.weight);
    } else {
      sums_.add(rows, bin, amount);
    }
  }

  /// Adds to the rows last covered.
  ISOKERN_INLINE void add(int bin, const Amount& amount) const { add(rows_, bin, amount); }

  /// The counter of a bin in the window.
  [[nodiscard]] ISOKERN_INLINE std::uint32_t* counter(int bin) const {
    return window_.pairs + (bin - first_bin_);
  }

  /// Moves the window, if need be, to `rows` and to `count` bins from `first`, if so many fit.
  ISOKERN_INLINE void cover(Rows rows, int first, int count) {
    const bool covered = first >= first_bin_ && first + count <= first_bin_ + size;
    if (rows != rows_ || (!covered && count <= size)) {
      flush();
      rows_ = rows;
      first_bin_ = first - (size - count) / 2;
    }
    // A doubtful pair may move to the bin below.
    used_ = {core::min(used_.first, first - 1), core::max(used_.last, first + count)};
  }

  /// To be called before the children of a node are counted: it keeps the counters from wrapping.
  ISOKERN_INLINE void make_room() {
    if (nodes_since_flush_ == (std::int64_t{1} << 30) / (fan_out * most_pairs_a_child)) flush();
    ++nodes_since_flush_;
  }

  ISOKERN_INLINE void flush() {
    team_.warp_barrier();
    ISOKERN_NO_UNROLL
    for (int k = core::max(used_.first - first_bin_, 0) + team_.lane();
         k < core::min(used_.last - first_bin_, size); k += Team::lanes) {
      if (window_.pairs[k] == 0) continue;
      sums_.add(rows_, first_bin_ + k, entry(k));
      clear(k);
    }
    team_.warp_barrier();
    nodes_since_flush_ = 0;
    used_ = {-1, sums_.bins + 1};
  }

 private:
  static constexpr int size = Window<Amount>::size;
  static constexpr int words = Window<Amount>::weight_words;
  static constexpr std::int64_t most_pairs_a_child = tile_size * leaf_size * fan_out;

  [[nodiscard]] ISOKERN_INLINE Amount entry(int k) const {
    if constexpr (is_weighed<Amount>) {
      return {core::bit_cast<Int128>(window_.weights[k]), window_.pairs[k]};
    } else {
      return static_cast<std::int32_t>(window_.pairs[k]);
    }
  }

  ISOKERN_INLINE void clear(int k) const {
    window_.pairs[k] = 0;
    if constexpr (is_weighed<Amount>) {
      for (std::uint32_t& word : window_.weights[k]) word = 0;
    }
  }

  const Team& team_;
  const DeviceHistogram& sums_;
  Window<Amount>& window_;
  Rows rows_;
  int first_bin_ = -size / 8;
  EdgeRange used_{-1, sums_.bins + 1};  ///< No counter outside has changed.
  int nodes_since_flush_ = 0;
};

}  // namespace isokern::sky::detail
