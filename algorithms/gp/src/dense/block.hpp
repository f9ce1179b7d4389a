#pragma once

// Many rows of L at once, a panel of columns at a time. Each entry sees the same operations in the
// same order as in row.hpp, but a number that is loaded serves a whole tile of them.
// Until a row is finished, its weight and its diagonal entry hold its moments.

#include "../gpu/earlier_columns.hpp"
#include "../gpu/thread_group.hpp"
#include "row.hpp"

namespace isokern::gp::detail {

/// Fewer rows than this are factored one at a time.
inline constexpr int min_block_rows = 2 * panel_width;

/// Starts the sums of `row` in the panel at `first`.
ISOKERN_INLINE void write_covariances(const Prior& prior, const Slot& slot, int row, int first) {
  const Point input = slot.input(row);
  ISOKERN_NO_UNROLL
  for (int j = first; j < first + width_before(row, first); ++j) {
    slot.column(j)[row] = covariance(prior, input, slot.input(j), slot.dimensions());
  }
}

/// What a team may use, if it has it. No result depends on this.
struct BlockUnits {
  bool simd = false;  ///< For a team of one CPU thread.
  bool tensor_cores = false;
};

/// Gives the rows from `top` up to `end` their sums in the panel at `first`, less all earlier
/// columns.
template <class Team>
ISOKERN_INLINE void start_panel(const Team& team, const Prior& prior, const Slot& slot, int top,
                                int end, int first, BlockUnits units) {
  constexpr bool may_use_simd = std::is_same_v<Team, core::SoleMember> && !core::in_gpu_code;
  parallel_for(TeamThreadRange(team, top, end), [&](int row) {
    write_covariances(prior, slot, row, first);
    if (!(may_use_simd && units.simd)) eliminate_earlier(slot, row, 0, first);
  });
  if constexpr (may_use_simd) {
    if (units.simd) ISOKERN_CALL_FOR_LEVEL(eliminate_earlier_simd(slot, top, end, first));
  }
  team.team_barrier();
}

/// The same for a group of whole warps, which starts a wide panel at a time.
template <class Warps>
ISOKERN_INLINE void start_panel(const ThreadGroup<Warps>& group, const Prior& prior,
                                const Slot& slot, int top, int end, int first, BlockUnits units) {
  const int wide_first = first / wide_panel * wide_panel;
  parallel_for(TeamThreadRange(group, top, end), [&](int row) {
    if (first != wide_first) return eliminate_earlier(slot, row, wide_first, first);
    ISOKERN_NO_UNROLL
    for (int left = first; left < first + wide_panel; left += panel_width) {
      write_covariances(prior, slot, row, left);
    }
  });
  group.team_barrier();
  if (first != wide_first || first == 0) return;
  for (int row = top + group.team_rank() / Warps::lanes * tile_height; row < end;
       row += group.team_size() / Warps::lanes * tile_height) {
    eliminate_earlier_in_tile<Warps::lanes>(group.team_rank() % Warps::lanes, slot, row, end, first,
                                            units.tensor_cores);
  }
  group.team_barrier();
}

/// Finishes the entries of `row` in the first `width` columns of the panel at `first`.
ISOKERN_INLINE Moments advance_row(const Slot& slot, int row, int first, int width) {
  Moments moments{slot.weights()[row], slot.column(row)[row]};
  PanelRow entries;
  load_panel(slot, row, first, width, entries);
  finish_panel(slot, first, width, entries, moments);
  store_panel(slot, row, first, width, entries);
  return moments;
}

/// Finishes the rows of the panel's own triangle, in one thread. Leaves its last diagonal entry 0
/// if one of them fails.
template <class Report>
ISOKERN_INLINE void close_panel(const Prior& prior, const Slot& slot, int first, Evidence evidence,
                                const Report& report) {
  const int last = first + panel_width - 1;
  ISOKERN_NO_UNROLL
  for (int row = first; row <= last; ++row) {
    const Moments moments = advance_row(slot, row, first, row - first);
    report(row, moments, Progress{evidence, row, row, Status::ok});
    const Pivot pivot = make_pivot(prior, evidence, moments, slot.input(row), slot.value(row),
                                   slot.own_noise(row), row);
    if (pivot.status != Status::ok) {
      slot.column(last)[last] = 0;
      return;
    }
    evidence.add(pivot.reciprocal, pivot.weight, slot.value(row) - prior.mean);
    slot.column(row)[row] = pivot.reciprocal;
    slot.weights()[row] = pivot.weight;
  }
}

/// Extends L from `progress.factored` rows to `end`, both multiples of the panel width. Stops
/// before a panel in which a row fails, and leaves it to factor_row to say which and why. One
/// thread calls `report(row, moments, progress)` with what was known before each row.
template <class Team, class Report>
ISOKERN_INLINE void factor_block(const Team& team, const Prior& prior, const Slot& slot, int end,
                                 Progress& progress, BlockUnits units, const Report& report) {
  const int begin = progress.factored;
  parallel_for(TeamThreadRange(team, begin, end), [&](int row) {
    slot.weights()[row] = prior.mean;
    slot.column(row)[row] = variance_at(prior, slot.input(row));
  });
  for (int first = 0; first < end; first += panel_width) {
    const int next = first + panel_width;
    start_panel(team, prior, slot, core::max(begin, first), end, first, units);
    if (first >= begin) {
      if (team.team_rank() == 0) close_panel(prior, slot, first, progress.evidence, report);
      team.team_barrier();
      if (slot.column(next - 1)[next - 1] == 0) break;
      for (int row = first; row < next; ++row) {
        progress.evidence.add(slot.column(row)[row], slot.weights()[row],
                              slot.value(row) - prior.mean);
      }
      progress.factored = next;
    }
    parallel_for(TeamThreadRange(team, core::max(begin, next), end), [&](int row) {
      const Moments moments = advance_row(slot, row, first, panel_width);
      slot.weights()[row] = moments.mean;
      slot.column(row)[row] = moments.variance;
    });
    team.team_barrier();
  }
  team.team_barrier();
}

}  // namespace isokern::gp::detail
