#pragma once

// The Selection and the Compaction in plain Kokkos, with a team to each segment.

#include <isokern/core/detail/running_sum.hpp>
#include <isokern/core/detail/team.hpp>

#include "jobs.hpp"

namespace isokern::detail {

inline constexpr int plain_threads = 128;

/// Lists every event, since the Compaction tests them all.
struct SumAndList : Selection {
  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    using namespace team_loops;
    const int segment = team.league_rank();
    const std::int64_t begin = segments.begin(segment);
    const auto events = TeamThreadRange(team, static_cast<int>(segments.extent(segment)));
    DeviceSums& to = sums[segment % DeviceSums::copies];
    // Each thread has its own of these.
    RunningSum magnitudes;
    RunningSum negative_magnitudes;
    RunningSum squares;
    std::int64_t nonzero = 0;
    std::int64_t negative = 0;

    double largest = 0;
    parallel_reduce(
        events,
        [&](int place, double& own_largest) {
          const std::int64_t index = first_index + begin + place;
          const double weight = valid_weight(offset + begin + place, index);
          candidates.set(begin + place, index, weight);
          own_largest = max(own_largest, abs(weight));
          magnitudes.add(abs(weight), {to.magnitudes, multiple});
          negative_magnitudes.add(max(-weight, 0.0), {to.negative_magnitudes, multiple});
          squares.add(weight * weight, {to.squares, multiple});
          nonzero += weight != 0 ? 1 : 0;
          negative += weight < 0 ? 1 : 0;
        },
        Kokkos::Max<double, Kokkos::AnonymousSpace>(largest));

    magnitudes.empty_into({to.magnitudes, multiple});
    negative_magnitudes.empty_into({to.negative_magnitudes, multiple});
    squares.empty_into({to.squares, multiple});
    if (nonzero != 0) atomic_add(&to.nonzero, multiple * nonzero);
    if (negative != 0) atomic_add(&to.negative, multiple * negative);
    single(PerTeam(team), [&] {
      atomic_max(&extremes->largest_bits, bit_cast<std::uint64_t>(largest));
      if (segment == 0) *next_extremes = {};
    });
  }

  [[nodiscard]] ISOKERN_INLINE double valid_weight(std::int64_t event, std::int64_t index) const {
    double weight[1];
    product.load<1>(event, 1, weight);
    return extremes->checked(weight[0], index);
  }
};

struct CountKept {
  Compaction job;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    using namespace team_loops;
    const int segment = team.league_rank();
    const EventList list = job.from.from(job.segments.begin(segment));
    const KeyRank cut = job.cut();
    std::int64_t kept = 0;
    parallel_reduce(
        TeamThreadRange(team, static_cast<int>(job.segments.extent(segment))),
        [&](int place, std::int64_t& own) { own += job.passes(list[place], cut) ? 1 : 0; }, kept);
    single(PerTeam(team), [&] { job.counts[segment] = kept; });
  }
};

struct JoinKept {
  Compaction job;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    using namespace team_loops;
    const int segment = team.league_rank();
    const EventList list = job.from.from(job.segments.begin(segment));
    const KeyRank cut = job.cut();
    std::int64_t before = 0;
    parallel_reduce(
        TeamThreadRange(team, segment),
        [&](int other, std::int64_t& own) { own += job.counts[other]; }, before);
    team.team_barrier();
    parallel_scan(TeamThreadRange(team, static_cast<int>(job.segments.extent(segment))),
                  [&](int place, std::int64_t& kept, bool final) {
                    if (!job.passes(list[place], cut)) return;
                    if (final) job.store(before + kept, list[place]);
                    ++kept;
                  });
    if (segment != job.segments.count - 1) return;
    single(PerTeam(team), [&] { *job.outcome = {job.found(), before + job.counts[segment]}; });
  }
};

}  // namespace isokern::detail
