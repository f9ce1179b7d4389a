#pragma once

// A Compaction by warps; on a CPU, of one lane.

#include <cstdint>

#include "../jobs.hpp"

namespace isokern::detail {

/// The first of two launches, with a warp for each segment: drops events within it.
struct ThinSegments {
  Compaction job;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const int segment = team.index() * team.warps() + team.warp();
    if (segment >= job.segments.count) return;
    const EventList list = job.from.from(job.segments.begin(segment));
    const std::int64_t size = job.listed(segment);
    const KeyRank cut = job.cut();
    const auto fetch = [&](std::int64_t place) { return place < size ? list[place] : Event{0, 1}; };
    std::int64_t kept = 0;
    Event next = fetch(team.lane());
    for (std::int64_t place = team.lane(); place - team.lane() < size; place += Team::lanes) {
      const Event event = next;
      next = fetch(place + Team::lanes);
      const bool keep = place < size && job.passes(event, cut);
      const std::uint32_t votes = team.ballot(keep);
      team.warp_barrier();
      if (keep) list.set(kept + popcount(votes & team.lanes_below()), event.index, event.weight);
      kept += popcount(votes);
    }
    team.warp_barrier();
    if (team.lane() == 0) job.counts[segment] = kept;
  }
};

/// The second: joins the segments.
struct JoinSegments {
  Compaction job;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const int segment = team.index() * team.warps() + team.warp();
    if (segment >= job.segments.count) return;
    const EventList list = job.from.from(job.segments.begin(segment));
    const std::int64_t size = job.counts[segment];
    std::int64_t before = 0;
    ISOKERN_UNROLL_BY_4
    for (int other = team.lane(); other < segment; other += Team::lanes) {
      before += job.counts[other];
    }
    before = team.warp_sum(before);
    // A load cannot pass a store that may alias it, so several come first.
    constexpr int items = Segments::items;
    for (std::int64_t first = team.lane(); first < size; first += items * Team::lanes) {
      Event events[items];
      ISOKERN_UNROLL
      for (int k = 0; k < items; ++k) events[k] = list[min(first + k * Team::lanes, size - 1)];
      ISOKERN_UNROLL
      for (int k = 0; k < items; ++k) {
        const std::int64_t place = first + k * Team::lanes;
        if (place < size) job.store(before + place, events[k]);
      }
    }
    if (segment == job.segments.count - 1 && team.lane() == 0) {
      *job.outcome = {job.found(), before + size};
    }
  }
};

/// Both in one launch, for no more segments than the team has threads. A thread takes a listed
/// event, whichever segment it is in, so a short list costs three trips to memory in all.
struct CompactInOneTeam {
  static constexpr int most_warps = 16;

  struct Scratch {
    int starts[32 * most_warps];
    int warp_sums[most_warps];
  };

  Compaction job;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    Scratch& scratch = *team.template scratch<Scratch>();
    const KeyRank cut = job.cut();
    const int own =
        team.rank() < job.segments.count ? static_cast<int>(job.listed(team.rank())) : 0;
    const auto [start, listed] = team.prefix(own, scratch.warp_sums);
    scratch.starts[team.rank()] = start;
    team.barrier();
    int kept = 0;
    for (int k = team.rank(); k - team.rank() < listed; k += team.size()) {
      int segment = 0;
      for (int step = team.size() / 2; step > 0; step /= 2) {
        if (scratch.starts[segment + step] <= k) segment += step;
      }
      Event event{0, 1};
      if (k < listed) event = job.from[job.segments.begin(segment) + k - scratch.starts[segment]];
      const bool keep = k < listed && job.passes(event, cut);
      const Prefix<int> keeps = team.prefix(keep ? 1 : 0, scratch.warp_sums);
      if (keep) job.store(kept + keeps.before, event);
      kept += keeps.total;
      team.barrier();
    }
    if (team.rank() == 0) *job.outcome = {job.found(), kept};
  }
};

}  // namespace isokern::detail
