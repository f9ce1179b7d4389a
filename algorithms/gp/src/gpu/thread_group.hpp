#pragma once

// The GPU's schedule. A short series cannot keep a warp busy, so it gets only a few of its lanes.

#include <isokern/core/detail/warp_team.hpp>

#include "../each_item.hpp"

namespace isokern::gp::detail {

/// Every `step`-th index from `begin`, below `end`.
struct GroupRange {
  int begin;
  int end;
  int step;

  template <class Body>
  friend ISOKERN_INLINE void parallel_for(const GroupRange& range, const Body& body) {
    for (int i = range.begin; i < range.end; i += range.step) body(i);
  }
};

/// The threads that work on one item, with the members of a Kokkos team: a power of two of a warp's
/// lanes, or a whole team. Groups of one warp need not keep in step.
template <class Warps>
class ThreadGroup {
 public:
  ISOKERN_INLINE ThreadGroup(const Warps& warps, int size)
      : warps_(warps), size_(size), rank_(warps.rank() & (size - 1)) {}

  [[nodiscard]] ISOKERN_INLINE int team_size() const { return size_; }
  [[nodiscard]] ISOKERN_INLINE int team_rank() const { return rank_; }
  ISOKERN_INLINE void team_barrier() const {
    size_ <= Warps::lanes ? warps_.lanes_barrier(size_, rank_) : warps_.barrier();
  }

  // NOLINTBEGIN(readability-identifier-naming): these overload Kokkos' function.
  friend ISOKERN_INLINE GroupRange TeamThreadRange(const ThreadGroup& group, int begin, int end) {
    return {begin + group.rank_, end, group.size_};
  }
  friend ISOKERN_INLINE GroupRange TeamThreadRange(const ThreadGroup& group, int end) {
    return {group.rank_, end, group.size_};
  }
  // NOLINTEND(readability-identifier-naming)

 private:
  const Warps& warps_;
  int size_;
  int rank_;
};

template <class Job>
struct GroupForEachItem {
  Job job;
  int items;
  int group_size;
  int buffer_size;
  double* buffers = nullptr;  ///< Null if they are in scratch.

  template <class Warps>
  ISOKERN_INLINE void operator()(const Warps& team) const {
    const ThreadGroup<Warps> group(team, group_size);
    const int groups = team.size() / group_size;
    const int own = team.rank() / group_size;
    std::int64_t item = std::int64_t{team.index()} * groups + own;
    double* buffer = buffers != nullptr ? buffers + item * buffer_size
                                        : team.template scratch<double>() + own * buffer_size;
    for (; item < items; item += std::int64_t{team.count()} * groups)
      job(group, static_cast<int>(item), buffer);
  }
};

/// As for_each_item. The GPU has the registers for `Resident` of the widest groups on each
/// multiprocessor, and no group is under `LeastGroup` threads.
template <int Resident, int LeastGroup, class Exec, class Job>
void for_each_item_in_groups(const char* label, int items, int rows, const Job& job,
                             core::WorkspaceScope<Exec>& scope) {
  constexpr int lanes = core::default_lanes<Exec>;
  const int resident = core::concurrency(scope.exec());
  // Every thread of a group repeats the serial part of an item, so groups are wide only to fill an
  // idle GPU or to share out long items.
  const int useful = std::max(rows / 8, std::min(rows, resident / 4 / items));
  const auto size =
      static_cast<int>(std::bit_floor<unsigned>(std::clamp(useful, LeastGroup, most_threads)));
  // An odd size spreads the buffers of a warp's groups over the banks of scratch.
  GroupForEachItem<Job> kernel{job, items, size, rows | 1};
  const int threads = size <= lanes ? 2 * lanes : size;
  const int groups = threads / size;
  core::WarpShape shape{(items - 1) / groups + 1, threads / lanes};
  if (rows <= most_scratch_rows) {
    shape.scratch_bytes = sizeof(double) * groups * kernel.buffer_size;
  } else {
    shape.teams = core::teams_to_fill(scope.exec(), threads, shape.teams);
    kernel.buffer_size = padded_buffer(rows);
    kernel.buffers =
        scope.template take<double>(std::int64_t{shape.teams} * groups * kernel.buffer_size).data();
  }
  core::launch_warp_teams<lanes, core::TeamBounds<most_threads, Resident>>(label, scope.exec(),
                                                                           shape, kernel);
}

}  // namespace isokern::gp::detail
