#pragma once

// The event of a given rank, without sorting: histograms of the keys' leading bits narrow the
// search until the host can finish it.

#include <algorithm>
#include <cstdint>
#include <isokern/core/detail/team.hpp>
#include <isokern/core/workspace.hpp>

#include "key.hpp"

namespace isokern::detail {

/// The keys whose bit patterns, less the lowest `free_bits`, are `prefix`.
struct KeyWindow {
  std::uint64_t prefix = 0;
  int free_bits = 63;

  [[nodiscard]] ISOKERN_INLINE bool holds(double key) const {
    return bit_cast<std::uint64_t>(key) >> free_bits == prefix;
  }
};

struct CountKeyDigits {
  static constexpr int most_bits = 11;
  static constexpr int bins = 1 << most_bits;

  EventList events;
  std::int64_t size;
  std::uint64_t seed;
  KeyWindow window;
  int digit_bits;
  std::int64_t* histogram;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    using namespace team_loops;
    const auto own = team_scratch(team).template take<std::uint32_t>(bins);
    parallel_for(TeamThreadRange(team, int{bins}), [&](int bin) { own(bin) = 0; });
    team.team_barrier();
    const std::int64_t each = ceil_div(size, team.league_size());
    const EventList part = events.from(min(size, each * team.league_rank()));
    const auto count = static_cast<int>(min(each, size - min(size, each * team.league_rank())));
    parallel_for(TeamThreadRange(team, count), [&](int i) {
      const double key = event_key(seed, part.index[i], part.weight[i]);
      const auto leading = bit_cast<std::uint64_t>(key) >> (window.free_bits - digit_bits);
      if (window.holds(key)) atomic_add(&own(leading & ((1U << digit_bits) - 1)), 1);
    });
    team.team_barrier();
    parallel_for(TeamThreadRange(team, int{bins}), [&](int bin) {
      if (own(bin) != 0) atomic_add(histogram + bin, std::int64_t{own(bin)});
    });
  }
};

/// The list is in no particular order, which the choice of a rank does not need.
struct ListKeysInWindow {
  EventList events;
  std::uint64_t seed;
  KeyWindow window;
  std::int64_t* listed;
  KeyRank* list;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const double key = event_key(seed, events.index[i], events.weight[i]);
    if (window.holds(key)) list[atomic_add(listed, 1)] = {key, events.index[i]};
  }
};

/// The event that exactly `rank` of the `size` listed ones precede. Waits for `exec`.
template <class Exec>
KeyRank select_by_key(const Exec& exec, EventList events, std::int64_t size, std::uint64_t seed,
                      std::int64_t rank, Workspace<Exec>& workspace) {
  constexpr int bins = CountKeyDigits::bins;
  constexpr std::int64_t few_keys = 2048;
  constexpr int threads = 512;
  WorkspaceScope<Exec> scope(exec, workspace);
  // The last entry is the counter of the final list.
  const auto histogram = scope.template take<std::int64_t>(bins + 1);
  const auto counts = scope.template take_pinned<std::int64_t>(bins + 1);
  const int resident = teams_to_fill(exec, threads, size);
  const auto teams = std::clamp<std::int64_t>(size / bins, 1, resident + (size >> 30));

  KeyWindow window;
  std::int64_t inside = size;
  fill_zero(exec, histogram);
  while (inside > few_keys && window.free_bits > 0) {
    const int digit_bits = min(window.free_bits, CountKeyDigits::most_bits);
    launch_teams<TeamBounds<threads>>(
        "isokern::unweight::select::count", exec,
        {static_cast<int>(teams), threads, scratch_size<std::uint32_t>(bins)},
        CountKeyDigits{events, size, seed, window, digit_bits, histogram.data()});
    download(exec, histogram, counts.data());
    fill_zero(exec, histogram);
    int digit = (1 << digit_bits) - 1;
    while (rank >= counts[digit]) rank -= counts[digit--];
    inside = counts[digit];
    window = {window.prefix << digit_bits | digit, window.free_bits - digit_bits};
  }

  const auto list = scope.template take_pinned<KeyRank>(max(inside, few_keys)).first(inside);
  for_each("isokern::unweight::select::list", exec, size,
           ListKeysInWindow{events, seed, window, histogram.data() + bins, list.data()});
  fence("isokern::unweight::select", exec);
  std::nth_element(list.begin(), list.begin() + rank, list.end(),
                   [](const KeyRank& a, const KeyRank& b) { return a.precedes(b); });
  return list[rank];
}

}  // namespace isokern::detail
