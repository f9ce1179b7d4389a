#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <isokern/core/detail/backends.hpp>
#include <isokern/core/detail/bits.hpp>
#include <isokern/core/detail/intrinsics.hpp>
#include <isokern/core/detail/launch.hpp>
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

/// The member of a host team of one thread. Kokkos' own shares state among all who launch.
struct SoleMember {
  int team;
  int teams;

  [[nodiscard]] ISOKERN_INLINE int league_rank() const { return team; }
  [[nodiscard]] ISOKERN_INLINE int league_size() const { return teams; }
  ISOKERN_INLINE static int team_rank() { return 0; }
  ISOKERN_INLINE static int team_size() { return 1; }
};

/// One thread's view of its team, which is made of warps of `Lanes` threads. On a GPU a warp is the
/// hardware's; on a host the team is a single warp whose lanes exchange values through scratch.
/// Every lane of a warp must reach each warp operation, and every thread each `barrier`.
template <class Exec, int Lanes>
class WarpTeam {
 public:
  using Member =
      std::conditional_t<Lanes == 1, SoleMember, typename Kokkos::TeamPolicy<Exec>::member_type>;
  static constexpr int lanes = Lanes;
  static_assert(is_gpu<Exec> ? Lanes == 32 : Lanes <= 2);

  static constexpr std::size_t scratch_alignment = 16;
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

struct TeamShape {
  int teams;
  int warps;  ///< In each team on a GPU; a host team always has one.
  std::size_t scratch_bytes = 0;
};

template <class Exec, int Lanes, class Kernel>
struct TeamEntry {
  using Handle = WarpTeam<Exec, Lanes>;
  Kernel kernel;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const typename Handle::Member& member) const {
    // launch_warp_teams reserves the slack that this rounding uses.
    auto* start = assume_scratch(static_cast<std::byte*>(member.team_shmem().get_shmem(0)));
    start += -reinterpret_cast<std::uintptr_t>(start) % Handle::scratch_alignment;
    kernel(Handle(member, start));
  }
};

/// A GPU kernel's teams have up to `Threads` threads. Its registers are capped so that `Resident`
/// such teams share a multiprocessor where their scratch allows; 0 leaves that to the compiler.
template <int Threads = 256, int Resident = 0>
struct TeamBounds {
  static constexpr int threads = Threads;

  // Kokkos takes the second number as a demand, and throws on a card where that many teams' scratch
  // and threads do not fit. One team of all their threads gives the same cap, and demands nothing.
  // Up to 256 threads fit with any number of registers.
  using ForKokkos = std::conditional_t<
      Resident != 0, Kokkos::LaunchBounds<min(Resident* Threads, 1024), 1>,
      std::conditional_t<(Threads > 256), Kokkos::LaunchBounds<Threads>, Kokkos::LaunchBounds<>>>;
};

/// Calls `kernel(const WarpTeam<Exec, Lanes>&)` in every thread of `shape.teams` teams.
template <int Lanes, class Bounds = TeamBounds<>, class Exec, class Kernel>
void launch_warp_teams(const std::string& label, const Exec& exec, const TeamShape& shape,
                       const Kernel& kernel) {
  if (shape.teams == 0) return;
  using Handle = WarpTeam<Exec, Lanes>;
  using Entry = TeamEntry<Exec, Lanes, Kernel>;
  const std::size_t bytes =
      shape.scratch_bytes + Handle::exchange_bytes + Handle::scratch_alignment;
  if constexpr (is_gpu<Exec>) {
    Gpu<Exec>::template launch_teams<typename Bounds::ForKokkos>(
        label, exec, shape.teams, shape.warps * Lanes, bytes, Entry{kernel});
  } else if constexpr (Lanes == 1) {
    for_each_stretch(label, exec, shape.teams, [&](std::int64_t begin, std::int64_t end) {
      const Kernel own = kernel;  // As in for_each.
      std::byte* scratch = thread_scratch(bytes);
      for (auto team = static_cast<int>(begin); team < end; ++team) {
        own(Handle(SoleMember{team, shape.teams}, scratch));
      }
    });
  } else {
    // Only tests have two threads stand in for a warp.
    Kokkos::TeamPolicy<Exec> policy(exec, shape.teams, Lanes);
    policy.set_scratch_size(0, Kokkos::PerTeam(static_cast<int>(bytes)));
    Kokkos::parallel_for(label, policy, Entry{kernel});
  }
}

}  // namespace isokern::detail
