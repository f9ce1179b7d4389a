#pragma once

// What the team kernels share. A kernel is written for a fixed number of workers to a matrix. On a
// GPU each is a thread; tests on a host give each thread several, so the same code runs there.

#include <isokern/core/detail/scratch_line.hpp>
#include <isokern/core/detail/warp_team.hpp>
#include <isokern/linalg/batch.hpp>
#include <isokern/linalg/detail/step.hpp>

namespace isokern::linalg::detail {

/// Scratch for MatrixThreads::any: a place for each warp, of at most 16.
struct Votes {
  bool of_warp[16];
};

/// The threads that hold one matrix: `Width` lanes of a warp or, for a Width of 0, the whole team.
/// All groups of a warp must reach each of its operations together.
template <class Team, int Width>
class MatrixThreads {
 public:
  static_assert(Width <= Team::lanes);
  static constexpr bool is_team = Width == 0;

  ISOKERN_INLINE explicit MatrixThreads(const Team& team) : team_(team) {}

  [[nodiscard]] ISOKERN_INLINE int size() const { return Width != 0 ? Width : team_.size(); }
  [[nodiscard]] ISOKERN_INLINE int rank() const {
    return Width != 0 ? team_.rank() & (Width - 1) : team_.rank();
  }
  [[nodiscard]] ISOKERN_INLINE LoopSlice slice() const { return {rank(), size()}; }

  /// The group's place in its launch.
  [[nodiscard]] ISOKERN_INLINE std::int64_t position() const {
    return std::int64_t{team_.index()} * groups_in(team_.size()) + groups_in(team_.rank(), 0);
  }

  /// The group's own T in team scratch.
  template <class T>
  [[nodiscard]] ISOKERN_INLINE T& scratch() const {
    return team_.template scratch<T>()[groups_in(team_.rank(), 0)];
  }

  ISOKERN_INLINE void barrier() const { Width != 0 ? team_.warp_barrier() : team_.barrier(); }

  /// The largest `value` of the groups that move together.
  [[nodiscard]] ISOKERN_INLINE int warp_max(int value) const {
    return Width != 0 && Width < Team::lanes ? team_.warp_max(value) : value;
  }

  /// Whether `vote`, on which each group agrees, holds for any of the groups that move together.
  [[nodiscard]] ISOKERN_INLINE bool warp_any(bool vote) const {
    return Width != 0 && Width < Team::lanes ? team_.any(vote) : vote;
  }

  /// Whether any thread of the group votes yes. For a whole team it is also a barrier.
  [[nodiscard]] ISOKERN_INLINE bool any(bool vote, Votes& votes) const {
    const std::uint32_t ballot = team_.ballot(vote);
    if constexpr (Width != 0) {
      return (ballot >> (team_.lane() & -Width) << (32 - Width)) != 0;
    } else {
      if (team_.lane() == 0) votes.of_warp[team_.warp()] = ballot != 0;
      barrier();
      return team_.any(team_.lane() < team_.warps() && votes.of_warp[team_.lane()]);
    }
  }

  /// The sum of `value` over the group; also a barrier. `slot` is as for `largest`.
  [[nodiscard]] ISOKERN_INLINE std::uint64_t sum(std::uint64_t value, std::uint64_t& slot) const {
    ISOKERN_UNROLL
    for (int step = (Width != 0 ? Width : Team::lanes) / 2; step > 0; step /= 2) {
      value += team_.shuffle(value, team_.lane() ^ step);
    }
    if (Width == 0 && team_.lane() == 0) atomic_add(&slot, value);
    barrier();
    return Width == 0 ? slot : value;
  }

  /// The largest `value` in the group; also a barrier. A whole team finds it in `slot`, which is in
  /// scratch and starts as 0, so there it is never negative.
  template <class T>
  [[nodiscard]] ISOKERN_INLINE T largest(T value, T& slot) const {
    if constexpr (Width == 0 || Width == Team::lanes) {
      value = team_.warp_max(value);
    } else {
      ISOKERN_UNROLL
      for (int step = Width / 2; step > 0; step /= 2) {
        value = max(value, team_.shuffle(value, team_.lane() ^ step));
      }
    }
    if constexpr (Width == 0) {
      if (team_.lane() == 0 && value > 0) atomic_max(&slot, value);
      barrier();
      return slot;
    } else {
      barrier();
      return value;
    }
  }

 private:
  ISOKERN_INLINE static int groups_in(unsigned threads, int if_whole_team = 1) {
    if constexpr (Width != 0) {
      return threads / Width;
    } else {
      return if_whole_team;
    }
  }

  const Team& team_;
};

/// A group with the members of OneThread. `slot` is in scratch.
template <class Threads>
struct SlicedLoops {
  const Threads& group;
  std::uint64_t& slot;

  template <class Visit>
  ISOKERN_INLINE void for_each(int count, const Visit& visit) const {
    ISOKERN_NO_UNROLL
    for (int i = group.rank(); i < count; i += group.size()) visit(i);
  }
  template <class Visit>
  ISOKERN_INLINE void for_one(int i, const Visit& visit) const {
    if (i % group.size() == group.rank()) visit();
  }
  ISOKERN_INLINE void barrier() const { group.barrier(); }
  [[nodiscard]] ISOKERN_INLINE bool any(bool vote) const { return group.warp_any(vote); }
  template <class Key>
  [[nodiscard]] ISOKERN_INLINE std::uint64_t least(int count, const Key& key_of) const {
    std::uint64_t key = ~std::uint64_t{0};
    for_each(count, [&](int i) { key = min<std::uint64_t>(key, key_of(i)); });
    group.barrier();
    if (group.rank() == 0) slot = 0;
    group.barrier();
    return ~group.largest(~key, slot);
  }
};

/// A launch of one group of `Width` lanes, or of `warps` warps, for each of `count` matrices.
template <class Exec, int Lanes, int Width>
WarpShape group_shape(std::int64_t count, int warps, std::size_t group_bytes) {
  int groups = 1;
  if constexpr (Width != 0) groups = (is_gpu<Exec> ? warps : 1) * Lanes / Width;
  return {static_cast<int>(ceil_div(count, groups)), warps, groups * group_bytes};
}

/// A queue's item, or an empty matrix with index -1 for the groups that a launch has to spare.
ISOKERN_INLINE Item item_or_empty(const Queue& queue, std::int64_t position) {
  return position < queue.count ? queue[position] : Item{-1, 0, 0, 0};
}

/// A group's scratch, an odd number of 16-byte words long, so that the groups of a warp use
/// different banks.
template <class Contents>
struct Staggered : Contents {
  alignas(16) std::byte gap[sizeof(Contents) % 32 == 0 ? 16 : 32];
};

/// row += m * line, moved one place down, with the first entry coming round to the end. A loop over
/// columns then always finds the next one in row[0], so it need not be unrolled for `row` to stay
/// in registers.
template <class Real, int Size>
ISOKERN_INLINE void add_and_rotate(Real (&row)[Size], Real m, const Line<Real, Size>& line) {
  Real first = 0;
  line.for_each([&](int j, Real u) { (j == 0 ? first : row[j - 1]) = eliminated(row[j], m, u); });
  row[Size - 1] = first;
}

/// Calls `visit(part)` on parts of the matrices larger than `above`, whose working copies, all as
/// large as the part's largest, take a bounded amount of memory. `bytes_each(n)` is that of one.
template <class Exec, class BytesEach, class Visit>
void for_each_part(const Sizes<Exec>& sizes, int above, const BytesEach& bytes_each,
                   const Visit& visit) {
  constexpr std::int64_t most_bytes = std::int64_t{640} << 20;
  for (int up_to = sizes.largest(); up_to > above;) {
    const int floor = max(above, up_to / 2);
    Queue queue = queue_of(sizes, floor, up_to);
    up_to = floor;
    if (queue.count == 0) continue;
    const std::int64_t bytes = bytes_each(queue.largest);
    const std::int64_t each = ceil_div(queue.count, ceil_div(queue.count * bytes, most_bytes));
    for (; queue.count > 0; queue.first += each, queue.count -= each) {
      visit(Queue{queue.items, queue.first, min(each, queue.count), queue.largest});
    }
  }
}

}  // namespace isokern::linalg::detail
