#pragma once

// How threads are dealt to items. Results never depend on it.

#include <cstdint>
#include <isokern/core/detail/warp_team.hpp>

namespace isokern::gp::detail {

namespace core = isokern::detail;

/// The threads that work on one item: a whole team or, on a GPU, a power of two of a warp's lanes.
/// Crews of one warp need not keep in step.
template <class Team>
class Crew {
 public:
  /// One CPU thread. Its size and rank are constants, so its loops vectorise.
  static constexpr bool alone = Team::lanes == 1;

  ISOKERN_INLINE Crew(const Team& team, int size)
      : team_(team), size_(size), rank_(team.rank() & (size - 1)) {}

  [[nodiscard]] ISOKERN_INLINE int size() const { return alone ? 1 : size_; }
  [[nodiscard]] ISOKERN_INLINE int rank() const { return alone ? 0 : rank_; }

  ISOKERN_INLINE void barrier() const {
#ifdef __CUDA_ARCH__
    if (size_ <= Team::lanes) {
      return core::warp_sync(core::whole_warp >> (Team::lanes - size_) << (team_.lane() - rank_));
    }
#endif
    team_.barrier();
  }

 private:
  const Team& team_;
  int size_;
  int rank_;
};

/// Calls `job(crew, item, buffer)` for each item, with the crew's buffer of a number a row.
template <class Job>
struct ForEachItem {
  Job job;
  int items;
  int crew_size;
  int buffer_size;
  double* buffers = nullptr;        ///< Null if they are in scratch.
  std::uint32_t* ticket = nullptr;  ///< Starts at 0, and lets a free host team take the next item.

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const Crew<Team> crew(team, crew_size);
    const int crews = team.size() / crew_size;
    const int own = team.rank() / crew_size;
    std::int64_t item = std::int64_t{team.index()} * crews + own;
    double* buffer = buffers != nullptr ? buffers + item * buffer_size
                                        : team.template scratch<double>() + own * buffer_size;
    for (; item < items; item = std::int64_t{team.count()} * crews + next(team, item)) {
      job(crew, static_cast<int>(item), buffer);
    }
  }

  template <class Team>
  [[nodiscard]] ISOKERN_INLINE std::int64_t next(const Team& team, std::int64_t item) const {
    if (ticket == nullptr) return item;
    return team.shuffle(team.rank() == 0 ? core::atomic_add(ticket, 1) : 0U, 0);
  }
};

}  // namespace isokern::gp::detail
