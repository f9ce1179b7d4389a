#pragma once

// Gauss-Jordan elimination of a matrix that fits in registers. A worker holds `Columns` consecutive
// entries of one row, and only the pivot row and column pass through scratch. A step has so little
// arithmetic that everything else is put off until after the last one.

#include "gauss_jordan_results.hpp"

namespace isokern::linalg::detail {

template <class Real, Task Does, int Columns, int MostParts, int WorkersPerThread = 1,
          template <class> class Matrices = Operand>
struct GaussJordanInRegisters
    : GaussJordanResults<Real, Does, Columns, MostParts, WorkersPerThread, Matrices> {
  using Base = GaussJordanResults<Real, Does, Columns, MostParts, WorkersPerThread, Matrices>;
  using Base::Base;
  using Base::capacity, Base::factor_only, Base::one_part, Base::symmetric, Base::tag_mask,
      Base::takes_team, Base::width;
  using Base::part_of, Base::parts, Base::problem, Base::queue, Base::rows, Base::slot_of;
  using typename Base::Probes, typename Base::Scratch, typename Base::Worker,
      typename Base::Workers;

  /// How many of the worker's slots step k changes. Factors leave the columns before k alone.
  ISOKERN_INLINE static int live_columns(const Worker& worker, int k) {
    return factor_only ? (worker.part + 1) * Columns - k : Columns;
  }

  /// Leaves the pivot row of step k in scratch, and returns its tag.
  template <class Threads>
  ISOKERN_INLINE int share_pivot(const Threads& group, Scratch& scratch, const Workers& workers,
                                 int k, int owner, Real (&leads)[WorkersPerThread]) const {
    constexpr std::uint32_t compared = 0x7fffffff - tag_mask;
    int key = std::numeric_limits<int>::min();
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      const Worker& worker = workers[w];
      if (worker.part != owner) continue;
      key = max(key, static_cast<int>(leading_bits(worker.a[0]) & compared) | worker.tag);
      if constexpr (!one_part) scratch.pivot_column[worker.row] = worker.a[0];
    }
    int winner = tag_mask - k;
    if constexpr (symmetric) {
      group.barrier();
    } else {
      winner = group.largest(key, scratch.winners[takes_team ? k : 0]) & tag_mask;
    }
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      const Worker& worker = workers[w];
      leads[w] = one_part ? worker.a[0] : scratch.pivot_column[worker.row];
      const int live = live_columns(worker, k);
      if (worker.tag == winner) scratch.pivot_row[worker.part].assign(worker.a, live);
      if (!factor_only || worker.part != 0) continue;
      if (worker.tag == winner) scratch.probes[k].q = lu_probe<Real>(worker.by_row);
      if (worker.row == k) scratch.probes[k].g = lu_probe<Real>(worker.by_column);
    }
    group.barrier();
    return winner;
  }

  /// A column up to k, or past the last, gathers what nothing reads.
  ISOKERN_INLINE static void gather_probes(Scratch& scratch, int k, Real m, Real r,
                                           Worker& worker) {
    const int j = min(worker.row, capacity - 1);
    const Real u = one_part ? scratch.pivot_row[0][max(j - k, 0)]
                            : scratch.pivot_row[part_of(j)][slot_of(j, k)];
    const Probes probes = scratch.probes[k];
    worker.by_column = fma(-u, probes.g * r, worker.by_column);
    worker.by_row = fma(m, probes.q, worker.by_row);
  }

  template <class Threads>
  ISOKERN_INLINE void step(const Threads& group, Scratch& scratch, Workers& workers, int k,
                           int n) const {
    const int owner = one_part ? 0 : static_cast<unsigned>(k) / Columns;
    Real leads[WorkersPerThread];
    const int winner = share_pivot(group, scratch, workers, k, owner, leads);
    if (!takes_team && k >= n) return;  // Another group of the warp has a larger matrix.
    const Real r = 1 / scratch.pivot_row[owner][0];
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      Worker& worker = workers[w];
      const bool is_pivot = worker.tag == winner;
      if (is_pivot) {
        worker.tag = ~k;
        worker.pivot = leads[w];
      }
      const auto [entry, m] =
          step_in_pivot_column<Real>(factor_only, is_pivot, worker.tag < 0, leads[w], r);
      if constexpr (factor_only) gather_probes(scratch, k, m, r, worker);
      add_and_rotate(worker.a, m, scratch.pivot_row[worker.part]);
      if (worker.part == owner) worker.a[Columns - 1] = entry;
    }
  }

  /// Returns whether the matrix must start again. The scaled attempt is a copy of the code, which
  /// keeps its needs out of the registers of the usual one.
  template <bool Scaled, class Threads>
  ISOKERN_INLINE bool attempt(const Threads& group, const Item& item) const {
    auto& scratch = group.template scratch<Scratch>();
    Workers workers;
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      this->place(item.size, group.rank() + w * group.size(), workers[w]);
      if (!Scaled) this->load(problem.in[item], item.size, workers[w]);
    }
    if constexpr (takes_team) {
      ISOKERN_NO_UNROLL
      for (int k = group.rank(); k < capacity; k += group.size()) scratch.winners[k] = 0;
      if (group.rank() == 0) {
        for (std::uint32_t& slot : scratch.largest) slot = 0;
        scratch.sums[0] = scratch.sums[1] = 0;
      }
      group.barrier();
    }
    bool small_row = false;
    InputSummary before;
    if constexpr (Scaled) {
      before = this->load_scaled(group, item, scratch, workers);
    } else {
      before = this->summarise(group, item, scratch, workers, small_row);
    }

    const int steps = group.warp_max(item.size);
    ISOKERN_NO_UNROLL
    for (int k = 0; k < steps; ++k) step(group, scratch, workers, k, item.size);
    return this->template conclude<Scaled>(group, item, scratch, workers, before, small_row);
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    assume(problem.symmetric == symmetric && problem.factor_only == factor_only);
    assume(problem.in.is_square() && problem.out.is_square());
    const MatrixThreads<Team, width> group(team);
    const bool repeats = attempt<false>(group, item_or_empty(queue, group.position()));
    if constexpr (!symmetric) {
      if (!group.warp_any(repeats)) return;
      group.barrier();
      attempt<true>(group, item_or_empty(queue, repeats ? group.position() : queue.count));
    }
  }

  /// On a host, the threads' workers must number as many as a matrix of `queue.largest` takes.
  template <int Lanes, class Bounds = TeamBounds<>, class Exec>
  void launch(const Exec& exec) const {
    const int warps = takes_team ? parts() * rows() / Lanes : 4;
    launch_warp_teams<Lanes, Bounds>(
        "isokern::linalg::gauss_jordan::registers", exec,
        group_shape<Exec, Lanes, width>(queue.count, warps, sizeof(Scratch)), *this);
  }
};

/// Calls `visit.template operator()<task>()` for the task of `problem`.
template <class Real, class Visit>
void with_task(const GaussJordan<Real>& problem, const Visit& visit) {
  if (problem.symmetric) return visit.template operator()<Task::symmetric_inverse>();
  if (problem.factor_only) return visit.template operator()<Task::factors>();
  visit.template operator()<Task::inverse>();
}

}  // namespace isokern::linalg::detail
