#pragma once

// Many rows of L at once, a panel of columns at a time. Each entry sees the same operations in the
// same order as in row.hpp, but a number that is loaded serves a whole tile of them.
// Until a row is finished, its weight and its diagonal entry hold its moments.

#include "row.hpp"

namespace isokern::gp::detail {

/// Fewer rows than this are factored one at a time.
inline constexpr int min_block_rows = 2 * panel_width;

/// How many of the panel's columns lie left of `row`'s diagonal.
ISOKERN_INLINE int width_before(int row, int first) { return core::min(row - first, panel_width); }

/// Starts the sums of `row` in the panel at `first`.
ISOKERN_INLINE void write_covariances(const Prior& prior, const Slot& slot, int row, int first) {
  const Point input = slot.input(row);
  ISOKERN_NO_UNROLL
  for (int j = first; j < first + width_before(row, first); ++j) {
    slot.column(j)[row] = covariance(prior, input, slot.input(j), slot.dimensions());
  }
}

/// Eliminates all columns before `first` from the sums of `row` in the panel there.
/// A GPU runs this loop faster when it is compiled apart from the large kernel that calls it.
ISOKERN_OUT_OF_LINE void eliminate_earlier(Slot slot, int row, int first) {
  PanelRow sums;
  load_panel(slot, row, first, width_before(row, first), sums);
  const double* column = slot.column(0);
  for (int j = 0; j < first; j += panel_width) {
    ISOKERN_UNROLL
    for (int step = 0; step < panel_width; ++step) {
      ISOKERN_UNROLL
      for (int c = 0; c < panel_width; ++c) {
        sums[c] = eliminate(sums[c], column[row], column[first + c]);
      }
      column += slot.column_step(j + step);
    }
  }
  store_panel(slot, row, first, width_before(row, first), sums);
}

/// The same for rows [top, end), multiples of the panel width, on one CPU thread's SIMD lanes.
void eliminate_earlier_simd(const Slot& slot, int top, int end, int first);

template <class Crew>
ISOKERN_INLINE void start_panel(const Crew& crew, const Prior& prior, const Slot& slot, int top,
                                int end, int first) {
  for (int row = top + crew.rank(); row < end; row += crew.size()) {
    write_covariances(prior, slot, row, first);
    if constexpr (!Crew::alone) eliminate_earlier(slot, row, first);
  }
#ifndef __CUDA_ARCH__
  if constexpr (Crew::alone) eliminate_earlier_simd(slot, top, end, first);
#endif
  crew.barrier();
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
    const Pivot pivot = make_pivot(prior, evidence, moments, slot.input(row), slot.value(row), row);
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
template <class Crew, class Report>
ISOKERN_INLINE void factor_block(const Crew& crew, const Prior& prior, const Slot& slot, int end,
                                 Progress& progress, const Report& report) {
  const int rank = crew.rank();
  const int threads = crew.size();
  const int begin = progress.factored;
  for (int row = begin + rank; row < end; row += threads) {
    slot.weights()[row] = prior.mean;
    slot.column(row)[row] = prior.variance;
  }
  for (int first = 0; first < end; first += panel_width) {
    const int next = first + panel_width;
    start_panel(crew, prior, slot, core::max(begin, first), end, first);
    if (first >= begin) {
      if (rank == 0) close_panel(prior, slot, first, progress.evidence, report);
      crew.barrier();
      if (slot.column(next - 1)[next - 1] == 0) break;
      for (int row = first; row < next; ++row) {
        progress.evidence.add(slot.column(row)[row], slot.weights()[row],
                              slot.value(row) - prior.mean);
      }
      progress.factored = next;
    }
    for (int row = core::max(begin, next) + rank; row < end; row += threads) {
      const Moments moments = advance_row(slot, row, first, panel_width);
      slot.weights()[row] = moments.mean;
      slot.column(row)[row] = moments.variance;
    }
    crew.barrier();
  }
  crew.barrier();
}

}  // namespace isokern::gp::detail
