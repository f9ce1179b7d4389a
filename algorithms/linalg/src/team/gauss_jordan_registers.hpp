#pragma once

// Gauss-Jordan elimination of a matrix that fits in registers. A worker holds `Columns` consecutive
// entries of one row, and only the pivot row and column pass through scratch.

#include "../gauss_jordan.hpp"
#include "group.hpp"

namespace isokern::linalg::detail {

/// For up to Columns * MostParts rows. With one part a matrix takes Columns workers of a warp; with
/// more, it takes a team, and a warp's workers hold the same columns.
template <class Real, int Columns, int MostParts, int WorkersPerThread = 1>
struct GaussJordanInRegisters {
  static constexpr int capacity = Columns * MostParts;
  static constexpr int width = MostParts == 1 ? Columns / WorkersPerThread : 0;
  using Key = PivotKey<std::uint32_t>;
  static_assert(capacity <= Key::row_mask);

  struct Scratch {
    Line<Real, Columns> pivot_row[MostParts];
    Real pivot_column[MostParts == 1 ? 1 : capacity];
    std::uint32_t keys[capacity];  ///< Each step's winner.
    std::uint32_t largest[2];
  };

  struct Worker {
    Real a[Columns];  ///< After k steps, a[s] is column (s + k) % Columns of its part.
    int row;
    int part;
    int step;  ///< The one at which the row was the pivot, or -1.
    Real scale;

    [[nodiscard]] ISOKERN_INLINE int column(unsigned slot, unsigned steps) const {
      return part * Columns + (slot + steps) % Columns;
    }
  };
  using Workers = Worker[WorkersPerThread];

  Queue queue;
  GaussJordan<Real> problem;

  [[nodiscard]] ISOKERN_INLINE int parts() const {
    return MostParts == 1 ? 1 : ceil_div(queue.largest, Columns);
  }

  /// Pads with the identity, and returns the largest magnitude loaded.
  ISOKERN_INLINE std::uint32_t load(const Item& item, int rank, Worker& worker) const {
    const Matrix<const Real> in = problem.in[item];
    const int rows = parts() * Columns;
    worker.part = MostParts == 1 ? 0 : rank / rows;
    worker.row = rank - worker.part * rows;
    worker.step = -1;
    worker.scale = 1;
    std::uint32_t largest = 0;
    ISOKERN_UNROLL
    for (int s = 0; s < Columns; ++s) {
      const int column = worker.column(s, 0);
      const bool inside = max(worker.row, column) < item.size;
      const Real value = inside ? in.at(worker.row, column, problem.symmetric) : Real{0};
      largest = max(largest, magnitude(value));
      worker.a[s] = !inside && worker.row == column ? Real{1} : value;
    }
    return largest;
  }

  /// Chooses the pivot row of step k, and leaves it in scratch.
  template <class Group>
  ISOKERN_INLINE int share_pivot(const Group& group, Scratch& scratch, Workers& workers, int k,
                                 int owner, Real (&leads)[WorkersPerThread]) const {
    std::uint32_t key = 0;
    ISOKERN_UNROLL
    for (const Worker& worker : workers) {
      if (worker.part != owner) continue;
      if (problem.symmetric ? worker.row == k : worker.step < 0) {
        key = max(key, Key::of(worker.a[0], worker.row));
      }
      if constexpr (MostParts > 1) scratch.pivot_column[worker.row] = worker.a[0];
    }
    const int p = Key::row(group.largest(key, scratch.keys[k]));
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      const Worker& worker = workers[w];
      leads[w] = MostParts == 1 ? worker.a[0] : scratch.pivot_column[worker.row];
      if (worker.row == p) scratch.pivot_row[worker.part].assign(worker.a);
    }
    group.barrier();
    if (problem.factor_only) {
      for (unsigned j = group.rank(); j < static_cast<unsigned>(k); j += group.size()) {
        scratch.pivot_row[j / Columns][(j - k) % Columns] = 0;
      }
      group.barrier();
    }
    return p;
  }

  template <class Group>
  ISOKERN_INLINE Real step(const Group& group, Scratch& scratch, Workers& workers, int k) const {
    const int owner = MostParts == 1 ? 0 : static_cast<unsigned>(k) / Columns;
    Real leads[WorkersPerThread];
    const int p = share_pivot(group, scratch, workers, k, owner, leads);
    const Real pivot = scratch.pivot_row[owner][0];
    const Real r = 1 / pivot;
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      Worker& worker = workers[w];
      Real m = -leads[w] * r;
      Real entry = m;
      if (worker.row == p) {
        worker.step = k;
        worker.scale = r;
        m = 0;
        entry = 1;
      }
      if (problem.factor_only) {
        entry = worker.step < 0 ? -m : leads[w];
        m = worker.step < 0 ? m : Real{0};
      }
      add_and_rotate(worker.a, m, scratch.pivot_row[worker.part]);
      if (worker.part == owner) worker.a[Columns - 1] = entry;
    }
    return pivot;
  }

  ISOKERN_INLINE void store(const Item& item, const Scratch& scratch, const Worker& worker,
                            int steps) const {
    if (worker.row >= item.size) return;
    const Matrix<Real> out = problem.out[item];
    ISOKERN_UNROLL
    for (int s = 0; s < Columns; ++s) {
      const int column = worker.column(s, steps);
      const int target = problem.factor_only ? column : Key::row(scratch.keys[column]);
      if (column < item.size) out(worker.step, target) = worker.a[s];
    }
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const Group<Team, width> group(team);
    auto& scratch = group.template scratch<Scratch>();
    const Item item = item_or_empty(queue, group.position());
    const int n = item.size;
    if constexpr (width == 0) {
      for (int k = group.rank(); k < capacity; k += group.size()) scratch.keys[k] = 0;
      if (group.rank() == 0) scratch.largest[0] = scratch.largest[1] = 0;
      group.barrier();
    }

    Workers workers;
    std::uint32_t largest_in = 0;
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      largest_in = max(largest_in, load(item, group.rank() + w * group.size(), workers[w]));
    }
    largest_in = group.largest(largest_in, scratch.largest[0]);

    Status verdict{};
    const int steps = group.warp_max(n);
    ISOKERN_NO_UNROLL
    for (int k = 0; k < steps; ++k) {
      const Real pivot = step(group, scratch, workers, k);
      if (k < n) judge_pivot(pivot, k, problem.symmetric, verdict);
    }

    std::uint32_t largest_out = 0;
    ISOKERN_UNROLL
    for (Worker& worker : workers) {
      if (worker.row >= n) continue;
      ISOKERN_UNROLL
      for (Real& entry : worker.a) {
        entry = result(entry, problem.factor_only ? Real{1} : worker.scale);
        largest_out = max(largest_out, magnitude(entry));
      }
    }
    largest_out = group.largest(largest_out, scratch.largest[1]);
    verdict = problem.judge(verdict, n, largest_in, largest_out);
    if (group.rank() == 0 && item.index >= 0) {
      problem.report(item, verdict, largest_in, largest_out);
    }

    for (int k = group.rank(); problem.factor_only && k < n; k += group.size()) {
      problem.row_order[item.rows_before + k] = verdict.failed() ? k : Key::row(scratch.keys[k]);
    }
    if (verdict.failed()) {
      fill_nan(problem.out[item], n, group.share());
    } else {
      ISOKERN_UNROLL
      for (const Worker& worker : workers) store(item, scratch, worker, steps);
    }
    if (problem.symmetric) {
      group.barrier();
      if (!verdict.failed()) symmetrize(problem.out[item], n, group.share());
    }
  }

  /// On a host, the threads' workers must number as many as a matrix of `queue.largest` takes.
  template <int Lanes, class Bounds = Kokkos::LaunchBounds<>, class Exec>
  void launch(const Exec& exec) const {
    const int warps = MostParts == 1 ? 4 : parts() * parts() * Columns / Lanes;
    launch_teams<Lanes, Bounds>(
        "isokern::linalg::gauss_jordan::registers", exec,
        group_shape<Exec, Lanes, width>(queue.count, warps, sizeof(Scratch)), *this);
  }
};

}  // namespace isokern::linalg::detail
