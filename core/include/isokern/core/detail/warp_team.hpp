#pragma once

// Teams of warps, for the kernels that are tuned for a GPU. Plain kernels use team.hpp alone.

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <isokern/core/detail/backends.hpp>
#include <isokern/core/detail/bits.hpp>
#include <isokern/core/detail/intrinsics.hpp>
#include <isokern/core/detail/team.hpp>
#include <string>

namespace isokern::detail {

/// The lanes of a warp in the library's own launches. Tests also run two on OpenMP.
template <class Exec>
inline constexpr int default_lanes = is_gpu<Exec> ? 32 : 1;

template <class Integer>
struct Prefix {
  Integer before;
  Integer total;
};

/// One thread's view of its team, which is made of warps of `Lanes` threads. On a GPU a warp is the
/// hardware's; on a host the team is a single warp whose lanes exchange values through scratch.
/// Every lane of a warp must reach each warp operation, and every thread each `barrier`.
template <class Exec, int Lanes,
          class TeamMember = std::conditional_t<Lanes == 1, SoleMember,
                                                typename Kokkos::TeamPolicy<Exec>::member_type>>
class WarpTeam {
 public:
  using Member = TeamMember;
  static constexpr int lanes = Lanes;
  static_assert(is_gpu<Exec> ? Lanes == 32 : Lanes <= 2);

  static constexpr std::size_t slot_bytes = 64;
  static constexpr std::size_t exchange_bytes = Lanes == 2 ? Lanes * slot_bytes : 0;

  ISOKERN_INLINE WarpTeam(const Member& member, std::byte* scratch)
      : member_(member), scratch_(scratch) {}

  [[nodiscard]] ISOKERN_INLINE const Member& member() const { return member_; }

  /// This team's number, and how many were launched.
  [[nodiscard]] ISOKERN_INLINE int index() const { return member_.league_rank(); }
  [[nodiscard]] ISOKERN_INLINE int count() const { return member_.league_size(); }
  /// This thread's number in the team, and how many the team has.
  [[nodiscard]] ISOKERN_INLINE int rank() const { return member_.team_rank(); }
  [[nodiscard]] ISOKERN_INLINE int size() const { return member_.team_size(); }
  [[nodiscard]] ISOKERN_INLINE int lane() const { return rank() & (Lanes - 1); }
  [[nodiscard]] ISOKERN_INLINE int warp() const { return static_cast<unsigned>(rank()) / Lanes; }
  [[nodiscard]] ISOKERN_INLINE int warps() const { return static_cast<unsigned>(size()) / Lanes; }

  /// The team's scratch, `offset` bytes in. It is 16-byte aligned and starts unset.
  template <class T>
  [[nodiscard]] ISOKERN_INLINE T* scratch(std::size_t offset = 0) const {
    return reinterpret_cast<T*>(scratch_ + exchange_bytes + offset);
  }

  ISOKERN_INLINE void barrier() const {
    if constexpr (Lanes > 1) member_.team_barrier();
  }

  /// Orders memory accesses among the lanes of this warp.
  ISOKERN_INLINE void warp_barrier() const {
#ifdef __CUDA_ARCH__
    warp_sync();
#else
    barrier();
#endif
  }

  /// The `value` of lane `source`.
  template <class T>
  [[nodiscard]] ISOKERN_INLINE T shuffle(const T& value, [[maybe_unused]] int source) const {
#ifdef __CUDA_ARCH__
    return warp_shuffle(value, source);
#else
    static_assert(sizeof(T) <= slot_bytes);
    T result = value;
    if constexpr (Lanes > 1) {
      memcpy(scratch_ + lane() * slot_bytes, &value, sizeof(T));
      barrier();
      memcpy(&result, scratch_ + (source & (Lanes - 1)) * slot_bytes, sizeof(T));
      barrier();
    }
    return result;
#endif
  }

  /// Bit k is lane k's `vote`.
  [[nodiscard]] ISOKERN_INLINE std::uint32_t ballot(bool vote) const {
#ifdef __CUDA_ARCH__
    return warp_ballot(vote);
#else
    const std::uint32_t own = static_cast<std::uint32_t>(vote) << lane();
    return own | shuffle(own, lane() ^ 1);
#endif
  }

  [[nodiscard]] ISOKERN_INLINE bool any(bool vote) const { return ballot(vote) != 0; }

  /// Orders memory accesses among the `size` neighbouring lanes of which this is number `rank`.
  /// `size` is a power of two, and the warp's other lanes need not take part.
  ISOKERN_INLINE void lanes_barrier([[maybe_unused]] int size, [[maybe_unused]] int rank) const {
#ifdef __CUDA_ARCH__
    warp_sync(whole_warp >> (Lanes - size) << (lane() - rank));
#else
    barrier();
#endif
  }

  /// The bits of a ballot that belong to lower lanes.
  [[nodiscard]] ISOKERN_INLINE std::uint32_t lanes_below() const { return (1U << lane()) - 1; }

  /// All lanes' values combined, in every lane. The order depends on the lane count, so `combine`
  /// must be exactly associative and commutative: never a floating-point sum.
  template <class T, class Combine>
  [[nodiscard]] ISOKERN_INLINE T warp_reduce(T value, const Combine& combine) const {
    ISOKERN_UNROLL
    for (int step = Lanes / 2; step > 0; step /= 2) {
      value = combine(value, shuffle(value, lane() ^ step));
    }
    return value;
  }

  template <class Integer>
  [[nodiscard]] ISOKERN_INLINE Integer warp_sum(Integer value) const {
    static_assert(std::is_integral_v<Integer>);
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    if constexpr (sizeof(Integer) == 4) return warp_integer_sum(value);
#endif
    return warp_reduce(value, [](Integer a, Integer b) { return a + b; });
  }

  template <class T>
  [[nodiscard]] ISOKERN_INLINE T warp_max(T value) const {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    if constexpr (std::is_integral_v<T> && sizeof(T) == 4) return warp_integer_max(value);
#endif
    return warp_reduce(value, [](T a, T b) { return max(a, b); });
  }

  template <class T>
  [[nodiscard]] ISOKERN_INLINE T warp_min(T value) const {
    return warp_reduce(value, [](T a, T b) { return min(a, b); });
  }

  /// The sum over this lane and the lower ones.
  template <class Integer>
  [[nodiscard]] ISOKERN_INLINE Integer warp_inclusive_sum(Integer value) const {
    static_assert(std::is_integral_v<Integer>);
    ISOKERN_UNROLL
    for (int step = 1; step < Lanes; step *= 2) {
      const Integer lower = shuffle(value, lane() - step);
      if (lane() >= step) value += lower;
    }
    return value;
  }

  /// Sums of the last lane's `value`: over the lower warps, and over all. `room` is scratch for a
  /// value a warp, and may be written again only after the next barrier. All threads call this.
  template <class Integer>
  [[nodiscard]] ISOKERN_INLINE Prefix<Integer> prefix_of_warps(Integer value, Integer* room) const {
    if (lane() == Lanes - 1) room[warp()] = value;
    barrier();
    const Integer of_lane = lane() < warps() ? room[lane()] : 0;
    return {warp_sum<Integer>(lane() < warp() ? of_lane : 0), warp_sum(of_lane)};
  }

  /// The same for every thread's `value`.
  template <class Integer>
  [[nodiscard]] ISOKERN_INLINE Prefix<Integer> prefix(Integer value, Integer* room) const {
    const Integer through_lane = warp_inclusive_sum(value);
    const Prefix<Integer> of_warps = prefix_of_warps(through_lane, room);
    return {of_warps.before + through_lane - value, of_warps.total};
  }

 private:
  const Member& member_;
  std::byte* scratch_;
};

struct WarpShape {
  int teams;
  int warps;  ///< In each team on a GPU; a host team always has one.
  std::size_t scratch_bytes = 0;
};

template <class Exec, int Lanes, class Kernel>
struct WarpTeamEntry {
  using Handle = WarpTeam<Exec, Lanes>;
  Kernel kernel;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const typename Handle::Member& member) const {
    kernel(Handle(member, start_of_scratch(member)));
  }
};

/// Calls `kernel(const WarpTeam<Exec, Lanes>&)` in every thread of `shape.teams` teams.
template <int Lanes, class Bounds = TeamBounds<>, class Exec, class Kernel>
void launch_warp_teams(const std::string& label, const Exec& exec, const WarpShape& shape,
                       const Kernel& kernel) {
  const TeamShape teams{shape.teams, is_gpu<Exec> ? shape.warps * Lanes : Lanes,
                        shape.scratch_bytes + WarpTeam<Exec, Lanes>::exchange_bytes};
  const WarpTeamEntry<Exec, Lanes, Kernel> entry{kernel};
  if constexpr (is_gpu<Exec>) {
    launch_teams<Bounds>(label, exec, teams, entry);
  } else if constexpr (Lanes == 1) {
    launch_sole_members(label, exec, teams, entry);
  } else {
    launch_host_teams(label, exec, teams, entry);
  }
}

}  // namespace isokern::detail
