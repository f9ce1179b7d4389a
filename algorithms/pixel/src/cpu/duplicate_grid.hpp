#pragma once

// Duplicates on a CPU, in one pass. A thread lays each run out on a grid of its own, with a Holder
// for each pixel. It goes through the digis in order, so what earlier runs left there is too low to
// be mistaken, and is never cleared.

#include <algorithm>
#include <utility>

#include "../duplicate_job.hpp"

namespace isokern::pixel::detail {

/// Needs a geometry, and counts of repeats that are 0. A module with more pixels than the grid has
/// cells loses the bet.
struct GridStretches {
  static constexpr std::size_t cells = std::size_t{1} << 20;

  DuplicateJob job;
  int stretches;
  Holder* grids;  ///< Unset. Only as many cells are touched as the largest module needs.

  void operator()(std::int64_t stretch) const {
    const Range part = part_of<1>({0, job.events.items}, static_cast<int>(stretch), stretches);
    const Range own{next_start(part.begin), next_start(part.end)};
    if (own.size() != 0 && !settle(own, grids + stretch * cells)) job.lose();
  }

  /// The first run's start or event's edge from `digi` on.
  [[nodiscard]] int next_start(int digi) const {
    if (digi == job.events.items) return digi;
    const Range event = job.events.range(job.events.event_of(digi));
    if (digi == event.begin) return digi;
    int before = digi - 1;
    while (before > event.begin && job.module[before] == invalid_module) --before;
    const std::uint32_t id = job.module[before];
    while (digi < event.end && (job.module[digi] == id || job.module[digi] == invalid_module))
      ++digi;
    return digi;
  }

  /// False if the bet is lost.
  [[nodiscard]] bool settle(Range digis, Holder* grid) const {
    std::fill(job.keep + digis.begin, job.keep + digis.end, 1);
    std::size_t cleared = 0;
    int digi = digis.begin;
    for (int event = job.events.event_of(digi); digi < digis.end; ++event) {
      const int end = min(job.events.range(event).end, digis.end);
      while (digi < end && job.module[digi] == invalid_module) job.keep[digi++] = 0;
      while (digi < end) {
        const std::uint32_t id = job.module[digi];
        const std::uint32_t slot = event * job.modules + id;
        if (id >= job.modules || !job.repeats.claim(slot)) return false;
        const std::size_t pixels = std::size_t{job.outlines[id].rows} * job.outlines[id].cols;
        if (pixels > cells) return false;
        if (pixels > cleared)
          std::fill(grid + std::exchange(cleared, pixels), grid + pixels, Holder{});
        Repeats repeats;
        digi = settle_run({digi, end}, grid, repeats);
        if (digi < end && job.module[digi] == id) return false;
        if (repeats.pixels != 0) job.repeats.add(slot, repeats);
      }
    }
    return true;
  }

  /// Returns where the first run of `digis` ends, or its first digi outside the module.
  [[nodiscard]] int settle_run(Range digis, Holder* grid, Repeats& repeats) const {
    const std::uint32_t id = job.module[digis.begin];
    const Outline outline = job.outlines[id];
    const std::uint32_t least = Holder::first(digis.begin).bits;
    int digi = digis.begin;
    for (; digi < digis.end; ++digi) {
      if (job.module[digi] != id) [[unlikely]] {
        if (job.module[digi] != invalid_module) break;
        job.keep[digi] = 0;
        continue;
      }
      const std::uint32_t row = job.row[digi];
      const std::uint32_t col = job.col[digi];
      if (row >= outline.rows || col >= outline.cols) [[unlikely]]
        break;
      Holder& holder = grid[col * outline.rows + row];
      if (holder.bits < least) [[likely]] {
        holder = Holder::first(digi);
        continue;
      }
      const Holder winner = job.challenge(holder, digi);
      const Repeats more = job.put_out(std::exchange(holder, winner), digi, winner);
      repeats.pixels += more.pixels;
      repeats.digis += more.digis;
    }
    return digi;
  }
};

}  // namespace isokern::pixel::detail
