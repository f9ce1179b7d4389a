#pragma once

// The exact test of listed events, and their packing into one list in the same order.

#include <cstdint>

#include "sift.hpp"

namespace isokern::detail {

/// What the host reads after a compaction.
struct Outcome {
  Extremes extremes;
  std::int64_t kept;
};

/// Room for events. A list that does not fit is not written.
struct Destination {
  EventList list;
  std::int64_t capacity = 0;
};

/// Two steps, with all teams finishing the first before any starts the second: `thin` drops events
/// within each segment, and `gather` joins the segments. One team can do both in one launch.
struct Compact {
  Segments segments;
  EventList from;
  std::int64_t* counts;
  std::uint64_t seed;
  /// After a Sift, its findings; `counts` then says how full the segments are. Null if all are
  /// full.
  const Extremes* extremes;
  Bar bar;
  std::int64_t ties_below;  ///< A key equal to the bar passes if its index is lower than this.
  Destination to;
  Destination mirror;  ///< A second copy, in memory that the host can read.
  Outcome* outcome;
  bool thins = true;
  bool gathers = true;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const int first = team.index() * team.warps() + team.warp();
    const int stride = team.count() * team.warps();
    const Extremes found = extremes != nullptr ? *extremes : Extremes{};
    if (thins) {
      const KeyRank cut{bar.at(found.largest()), ties_below};
      for (int segment = first; segment < segments.count; segment += stride) {
        thin(team, segment, cut);
      }
    }
    team.barrier();
    if (!gathers) return;
    for (int segment = first; segment < segments.count; segment += stride) {
      const std::int64_t end = gather(team, segment);
      if (segment == segments.count - 1 && team.lane() == 0) *outcome = {found, end};
    }
  }

 private:
  template <class Team>
  ISOKERN_INLINE void thin(const Team& team, int segment, const KeyRank& cut) const {
    const EventList list = from.from(segments.begin(segment));
    const std::int64_t size = extremes != nullptr ? counts[segment] : segments.extent(segment);
    std::int64_t kept = 0;
    for (std::int64_t start = 0; start < size; start += Team::lanes) {
      const std::int64_t place = start + team.lane();
      const std::int64_t index = place < size ? list.index[place] : 0;
      const double weight = place < size ? list.weight[place] : 1;
      const bool keep =
          place < size && KeyRank{event_key(seed, index, weight), index}.precedes(cut);
      const std::uint32_t votes = team.ballot(keep);
      team.warp_barrier();
      if (keep) list.set(kept + popcount(votes & team.lanes_below()), index, weight);
      kept += popcount(votes);
    }
    team.warp_barrier();
    if (team.lane() == 0) counts[segment] = kept;
  }

  /// Returns where the segment ends in the joined list.
  template <class Team>
  [[nodiscard]] ISOKERN_INLINE std::int64_t gather(const Team& team, int segment) const {
    const EventList list = from.from(segments.begin(segment));
    const std::int64_t size = counts[segment];
    std::int64_t before = 0;
    for (int other = team.lane(); other < segment; other += Team::lanes) before += counts[other];
    before = team.warp_sum(before);
    const std::int64_t end = before + size;
    for (std::int64_t place = team.lane(); place < size; place += Team::lanes) {
      const std::int64_t index = list.index[place];
      const double weight = list.weight[place];
      if (end <= to.capacity) to.list.set(before + place, index, weight);
      if (end <= mirror.capacity) mirror.list.set(before + place, index, weight);
    }
    return end;
  }
};

}  // namespace isokern::detail
