#pragma once

// Kokkos' words for the work inside a team, extended to a team of one thread that needs no launch.
// A plain kernel is written once in them. It then serves any backend's teams, the threads of a CPU
// (where Kokkos' own teams would share state among all who launch), and a single thread of a
// user's kernel. They are used without `Kokkos::`, so that the overloads below are found too.

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <isokern/core/detail/bits.hpp>
#include <isokern/core/detail/intrinsics.hpp>

namespace isokern::detail {

namespace team_loops {
using Kokkos::parallel_for;
using Kokkos::parallel_reduce;
using Kokkos::parallel_scan;
using Kokkos::PerTeam;
using Kokkos::PerThread;
using Kokkos::single;
using Kokkos::TeamThreadRange;
using Kokkos::TeamVectorRange;
using Kokkos::ThreadVectorRange;
}  // namespace team_loops

/// What a kernel sees of memory that something else owns: scratch, the workspace or an argument.
template <class Data, class Layout = Kokkos::LayoutLeft>
using KernelView = Kokkos::View<Data, Layout, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged>;

inline constexpr std::size_t scratch_alignment = 16;

/// What an array of `count` takes of a team's scratch.
template <class T>
ISOKERN_INLINE constexpr std::size_t scratch_size(std::size_t count) {
  return ceil_div(count * sizeof(T), scratch_alignment) * scratch_alignment;
}

/// Deals out unset arrays from memory that is aligned to `scratch_alignment`. The threads of a team
/// each have a copy, and take the same arrays in the same order.
class ScratchSpace {
 public:
  ISOKERN_INLINE explicit ScratchSpace(void* start) : next_(static_cast<std::byte*>(start)) {}

  template <class T>
  ISOKERN_INLINE KernelView<T*> take(int count) {
    return KernelView<T*>(advance<T>(count), count);
  }
  template <class T>
  ISOKERN_INLINE KernelView<T**> take(int rows, int columns) {
    return KernelView<T**>(advance<T>(std::size_t{1} * rows * columns), rows, columns);
  }

 private:
  template <class T>
  ISOKERN_INLINE T* advance(std::size_t count) {
    auto* const start = reinterpret_cast<T*>(next_);
    next_ += scratch_size<T>(count);
    return start;
  }

  std::byte* next_;
};

/// The indices [begin, end), all of which the calling thread takes.
struct SoleRange {
  int begin;
  int end;

  template <class Body>
  friend ISOKERN_INLINE void parallel_for(const SoleRange& range, const Body& body) {
    for (int i = range.begin; i < range.end; ++i) body(i);
  }

  /// `result` is a reducer, or a number that gets the sum.
  template <class Body, class Result>
  friend ISOKERN_INLINE void parallel_reduce(const SoleRange& range, const Body& body,
                                             Result&& result) {
    using Plain = std::remove_cvref_t<Result>;
    if constexpr (Kokkos::is_reducer<Plain>::value) {
      typename Plain::value_type value;
      result.init(value);
      for (int i = range.begin; i < range.end; ++i) body(i, value);
      result.reference() = value;
    } else {
      Plain sum{};
      for (int i = range.begin; i < range.end; ++i) body(i, sum);
      result = sum;
    }
  }

  template <class Body>
  friend ISOKERN_INLINE void parallel_scan(const SoleRange& range, const Body& body) {
    decltype(sum_of(&Body::operator())) sum{};
    for (int i = range.begin; i < range.end; ++i) body(i, sum, true);
  }

  template <class Body, class Sum>
  static Sum sum_of(void (Body::*)(int, Sum&, bool) const);
};

// NOLINTBEGIN(readability-identifier-naming): these overload Kokkos' functions.

/// The member of a team of one thread.
struct SoleMember {
  int team = 0;
  int teams = 1;
  std::byte* scratch = nullptr;

  [[nodiscard]] ISOKERN_INLINE int league_rank() const { return team; }
  [[nodiscard]] ISOKERN_INLINE int league_size() const { return teams; }
  ISOKERN_INLINE static int team_rank() { return 0; }
  ISOKERN_INLINE static int team_size() { return 1; }
  ISOKERN_INLINE static void team_barrier() {}

  friend ISOKERN_INLINE SoleRange TeamThreadRange(const SoleMember&, int end) { return {0, end}; }
  friend ISOKERN_INLINE SoleRange TeamVectorRange(const SoleMember&, int end) { return {0, end}; }
  friend ISOKERN_INLINE SoleRange ThreadVectorRange(const SoleMember&, int end) { return {0, end}; }
  friend ISOKERN_INLINE SoleRange TeamThreadRange(const SoleMember&, int begin, int end) {
    return {begin, end};
  }
  friend ISOKERN_INLINE SoleRange TeamVectorRange(const SoleMember&, int begin, int end) {
    return {begin, end};
  }
  friend ISOKERN_INLINE SoleRange ThreadVectorRange(const SoleMember&, int begin, int end) {
    return {begin, end};
  }

  friend ISOKERN_INLINE SoleMember PerTeam(const SoleMember& member) { return member; }
  friend ISOKERN_INLINE SoleMember PerThread(const SoleMember& member) { return member; }
  template <class Body>
  friend ISOKERN_INLINE void single(const SoleMember&, const Body& body) {
    body();
  }
  template <class Body, class Value>
  friend ISOKERN_INLINE void single(const SoleMember&, const Body& body, Value& value) {
    body(value);
  }
};

// NOLINTEND(readability-identifier-naming)

/// The level-0 scratch that the launch of this team asked for.
template <class Member>
ISOKERN_INLINE std::byte* start_of_scratch(const Member& member) {
  // A launch reserves the slack that this rounding uses.
  auto* start = assume_scratch(static_cast<std::byte*>(member.team_shmem().get_shmem(0)));
  return start + -reinterpret_cast<std::uintptr_t>(start) % scratch_alignment;
}
ISOKERN_INLINE std::byte* start_of_scratch(const SoleMember& member) { return member.scratch; }

template <class Member>
ISOKERN_INLINE ScratchSpace team_scratch(const Member& member) {
  return ScratchSpace(start_of_scratch(member));
}

}  // namespace isokern::detail
