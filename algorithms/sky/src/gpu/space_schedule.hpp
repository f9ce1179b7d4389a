#pragma once

// The GPU's schedule in space. The pairs of one tile and one leaf scatter over thousands of cells,
// so the warps of a large team share one histogram. Bins that do not fit it are counted in passes
// over their rows, each of which skips the nodes beyond its own.

#include <isokern/core/detail/large_team.hpp>
#include <isokern/core/workspace.hpp>

#include "../plain.hpp"
#include "cell_counter.hpp"

namespace isokern::sky::detail {

/// The warps of a team. Their threads have all of a multiprocessor's registers.
template <Tally What>
inline constexpr int space_warps = What == Tally::one ? 20 : 16;

/// A team's scratch holds this, then a `CellScratch` for each warp, and then the histogram.
struct alignas(16) TeamNotice {
  std::int64_t visit;
};

ISOKERN_INLINE std::size_t bytes_before_histogram(int warps) {
  return sizeof(TeamNotice) + warps * sizeof(CellScratch);
}

template <class Team, Mode By, Tally What>
class SpaceWalker {
 public:
  ISOKERN_INLINE SpaceWalker(const Team& team, const Pass& pass, int copies)
      : team_(team),
        job_(pass.job),
        reader_(pass.reader),
        counter_(team, pass, team.template scratch<CellScratch>(sizeof(TeamNotice))[team.warp()],
                 copies,
                 team.template scratch<std::uint32_t>(bytes_before_histogram(team.warps()))) {}

  ISOKERN_INLINE void run(const RotaView& rota) {
    TeamNotice& notice = *team_.template scratch<TeamNotice>();
    while (true) {
      if (team_.rank() == 0) notice.visit = core::atomic_add(rota.next_visit, 1);
      team_.barrier();
      if (notice.visit >= rota.visit_count) return;
      const int number = rota.visits[notice.visit];
      const Stint& stint = rota.stints[number];
      counter_.histogram().set_rows(job_.sums.rows(job_.first.piece(stint.first_tile, 0),
                                                   job_.second.node(0, stint.first_leaf)));
      take_tasks(stint, rota.next_tasks + number);
      counter_.settle(1);
      counter_.histogram().flush();
    }
  }

 private:
  using Amount = AmountFor<What>;

  ISOKERN_INLINE void take_tasks(const Stint& stint, std::int64_t* next_task) {
    while (true) {
      std::int64_t index = 0;
      if (team_.lane() == 0) index = core::atomic_add(next_task, 1);
      index = team_.shuffle(index, 0);
      if (index >= stint.tasks()) return;
      for_each_piece(job_, stint, index, [&](const Task& task) {
        walk(stint, task, [&](int level, std::int64_t node) { return open(task, level, node); });
      });
    }
  }

  ISOKERN_INLINE std::uint32_t open(const Task& task, int level, std::int64_t node) {
    std::uint32_t children = 0;
    for (int first = 0; first < fan_out; first += Team::lanes) {
      const std::int64_t index = node * fan_out + first + team_.lane();
      const auto encounter = classify_nodes(job_, task, level - 1, index);
      add_whole_nodes(task, level - 1, index, encounter);
      std::uint32_t opened = team_.ballot(encounter.needs_opening());
      if (level > 1 || opened == 0) {
        children |= opened << first;
        continue;
      }
      SpaceFilter filter{};
      if (encounter.needs_opening()) {
        filter =
            reader_.filter(job_.geometry, *task.tile, job_.second.node(0, index), encounter.span);
      }
      counter_.load_tile(task);
      for (; opened != 0; opened &= opened - 1) {
        const int lane = core::lowest_bit(opened);
        counter_.count_leaf(task, node * fan_out + first + lane, team_.shuffle(filter, lane));
      }
    }
    return children;
  }

  /// Nodes of one cell are summed within the warp first, since all teams add to the same few.
  ISOKERN_INLINE void add_whole_nodes(const Task& task, int level, std::int64_t index,
                                      const Encounter<SpaceGeometry>& encounter) {
    const bool is_whole = encounter.kind == Meeting::one_cell;
    const int own_cell = job_.geometry.cells_of(encounter.span).first;
    for (std::uint32_t left = team_.ballot(is_whole); left != 0;) {
      const int cell = team_.shuffle(own_cell, core::lowest_bit(left));
      const bool joins = is_whole && own_cell == cell;
      Amount amount{};
      if (joins) amount = whole_amount<Amount>(*task.tile, job_.second.node(level, index));
      amount = team_.warp_reduce(amount, [](const Amount& a, const Amount& b) { return a + b; });
      if (team_.lane() == 0) job_.add_cell(counter_.histogram().rows(), cell, amount);
      left &= ~team_.ballot(joins);
    }
  }

  const Team& team_;
  const SpaceJob& job_;
  const SpaceReader& reader_;
  WarpCellCounter<Team, By, What> counter_;
};

template <Mode By, Tally What>
struct SpaceSchedule {
  Pass pass;
  RotaView rota;
  int copies;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    SpaceWalker<Team, By, What>(team, pass, copies).run(rota);
  }
};

template <int Lanes, Mode By, Tally What, class Exec>
void launch_passes(const Exec& exec, const SpaceCount& count, Workspace<Exec>& workspace) {
  using Histogram = CellHistogram<core::LargeTeam<Exec, Lanes>, AmountFor<What>>;
  constexpr int warps = core::is_gpu<Exec> ? space_warps<What> : 1;
  // With more, a block is read so often that the plain kernel's atomics are faster.
  constexpr int most_passes = 32;
  const SpaceGeometry& geometry = count.job.geometry;
  const std::size_t before = bytes_before_histogram(warps);
  const std::size_t room = core::max(core::large_scratch_limit(exec), before) - before;
  const int rows_a_pass = Histogram::capacity(room) / geometry.cell_columns.bins;
  if (std::int64_t{rows_a_pass} * most_passes < geometry.rows.bins)
    return count_plainly(exec, count.job);

  core::WorkspaceScope<Exec> scope(exec, workspace);
  const float* thresholds = scope.take_copy(thresholds_of(count.bins)).data();
  const int teams = core::large_teams<Lanes>(exec);
  // The outer rows hold the most pairs, so it is the innermost pass that is short.
  for (int end = geometry.rows.bins; end > 0; end -= rows_a_pass) {
    const int rows = core::min(rows_a_pass, end);
    const Pass pass = make_pass(count, thresholds, end - rows, rows);
    core::WorkspaceScope<Exec> of_pass(exec, workspace);
    const RotaView rota = upload_rota(make_rota(count, pass.job.geometry, teams, warps), of_pass);
    const int cells = pass.job.geometry.cells();
    const int copies = Histogram::copies_for(cells, room);
    core::launch_large_teams<Lanes, space_warps<What>>(
        "isokern::sky::count_pairs::cells", exec,
        static_cast<int>(core::min<std::int64_t>(teams, rota.visit_count)),
        before + Histogram::bytes_for(cells * copies), SpaceSchedule<By, What>{pass, rota, copies});
  }
}

template <int Lanes, Tally What, class Exec>
void launch_mode(const Exec& exec, const SpaceCount& count, Workspace<Exec>& workspace) {
  switch (count.bins.mode()) {
    case Mode::smu: return launch_passes<Lanes, Mode::smu, What>(exec, count, workspace);
    case Mode::rppi: return launch_passes<Lanes, Mode::rppi, What>(exec, count, workspace);
    default: return launch_passes<Lanes, Mode::r, What>(exec, count, workspace);
  }
}

template <int Lanes, class Exec>
void count_with_warps(const Exec& exec, const SpaceCount& count, Workspace<Exec>& workspace) {
  if (count.job.sums.weights == nullptr)
    return launch_mode<Lanes, Tally::one>(exec, count, workspace);
  if (count.job.separation_scale == 0)
    return launch_mode<Lanes, Tally::weight>(exec, count, workspace);
  launch_mode<Lanes, Tally::separation>(exec, count, workspace);
}

}  // namespace isokern::sky::detail
