#pragma once

// One row of L by forward substitution: the O(n^2) step behind a prediction or a new reading.

#include <isokern/core/detail/team_loops.hpp>

#include "panel.hpp"

namespace isokern::gp::detail {

using namespace core::team_loops;

template <class Team>
ISOKERN_INLINE void copy_numbers(const Team& team, const double* from, double* to,
                                 std::int64_t count) {
  for (std::int64_t k = team.team_rank(); k < count; k += team.team_size()) to[k] = from[k];
}

/// The moments at `input` given the first `rows` readings, in every thread; with `Keep` its row
/// becomes row `rows` of L. `sums` is the team's room for `rows` numbers. Ends with a barrier.
///
/// Every thread solves each panel's small triangle for itself, which costs less than passing the
/// answers around, and then eliminates the panel from its share of the later rows.
template <bool Keep, class Team>
ISOKERN_INLINE Moments substitute(const Team& team, const Prior& prior, const Slot& slot, int rows,
                                  const Point& input, double* sums) {
  parallel_for(TeamThreadRange(team, rows), [&](int i) {
    sums[i] = covariance(prior, input, slot.input(i), slot.dimensions());
  });
  team.team_barrier();

  Moments moments{prior.mean, variance_at(prior, input)};
  PanelRow entries;
  int first = 0;
  for (; first + panel_width <= rows; first += panel_width) {
    ISOKERN_UNROLL
    for (int c = 0; c < panel_width; ++c) entries[c] = sums[first + c];
    finish_panel(slot, first, panel_width, entries, moments);
    parallel_for(TeamThreadRange(team, first + panel_width, rows), [&](int i) {
      PanelRow later;
      load_panel(slot, i, first, panel_width, later);
      double sum = sums[i];
      ISOKERN_UNROLL
      for (int c = 0; c < panel_width; ++c) sum = eliminate(sum, entries[c], later[c]);
      sums[i] = sum;
    });
    if (Keep && team.team_rank() == 0) store_panel(slot, rows, first, panel_width, entries);
    team.team_barrier();
  }

  const int width = rows - first;
  if (width > 0) {
    ISOKERN_UNROLL
    for (int c = 0; c < panel_width; ++c) entries[c] = c < width ? sums[first + c] : 0.0;
    finish_panel(slot, first, width, entries, moments);
    if (Keep && team.team_rank() == 0) store_panel(slot, rows, first, width, entries);
    team.team_barrier();
  }
  return moments;
}

/// Gives L a row for the first reading that lacks one, or sets the status that says why not.
/// Returns the moments at that reading's input, given those before it.
template <class Team>
ISOKERN_INLINE Moments factor_row(const Team& team, const Prior& prior, const Slot& slot,
                                  Progress& progress, double* sums) {
  const int row = progress.factored;
  const Point input = slot.input(row);
  const Moments moments = substitute<true>(team, prior, slot, row, input, sums);
  const Pivot pivot = make_pivot(prior, progress.evidence, moments, input, slot.value(row),
                                 slot.own_noise(row), row);
  progress.status = pivot.status;
  if (pivot.status == Status::ok) {
    progress.evidence.add(pivot.reciprocal, pivot.weight, slot.value(row) - prior.mean);
    ++progress.factored;
    if (team.team_rank() == 0) {
      slot.column(row)[row] = pivot.reciprocal;
      slot.weights()[row] = pivot.weight;
    }
  }
  team.team_barrier();
  return moments;
}

template <class Team>
ISOKERN_INLINE void factor_remaining_rows(const Team& team, const Prior& prior, const Slot& slot,
                                          Progress& progress, double* sums) {
  while (progress.status == Status::ok && progress.factored < progress.readings) {
    factor_row(team, prior, slot, progress, sums);
  }
}

}  // namespace isokern::gp::detail
