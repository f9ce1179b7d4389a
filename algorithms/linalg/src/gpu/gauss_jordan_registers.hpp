#pragma once

// Gauss-Jordan elimination of a matrix that fits in registers. A worker holds `Columns` consecutive
// entries of one row, and only the pivot row and column pass through scratch. A step has so little
// arithmetic that everything else is put off until after the last one.

#include <algorithm>
#include <bit>
#include <isokern/linalg/detail/gauss_jordan.hpp>

#include "matrix_threads.hpp"
#include "symmetry_check.hpp"

namespace isokern::linalg::detail {

/// Each has a kernel of its own, which spares the others its registers.
enum class Task { inverse, symmetric_inverse, factors };

/// For up to Columns * MostParts rows. A matrix in one part takes some lanes of a warp, if those
/// are enough. Any other takes a team, and a warp's workers hold the same columns.
template <class Real, Task Does, int Columns, int MostParts, int WorkersPerThread = 1>
struct GaussJordanInRegisters {
  static constexpr bool symmetric = Does == Task::symmetric_inverse;
  static constexpr bool factor_only = Does == Task::factors;
  static constexpr bool one_part = MostParts == 1;
  static constexpr int capacity = Columns * MostParts;
  /// Rows are padded to a multiple of this, which keeps groups and parts aligned with warps.
  static constexpr int row_step = std::min(std::bit_ceil(unsigned{Columns}), one_part ? ~0U : 32U);
  static constexpr int most_rows = (capacity + row_step - 1) / row_step * row_step;
  static constexpr bool takes_team = !one_part || row_step > 32 * WorkersPerThread;
  static constexpr int width = takes_team ? 0 : row_step / WorkersPerThread;
  static constexpr int tag_mask = (1 << pivot_bits_dropped) - 1;
  static_assert(most_rows <= tag_mask + 1);

  /// A step's entries of lu_probe, which one load fetches.
  struct alignas(2 * sizeof(Real)) Probes {
    Real q;
    Real g;
  };

  struct Contents {
    Line<Real, Columns> pivot_row[MostParts];
    Line<int, Columns> targets[MostParts];  ///< Each slot's offset in an output row, or -1.
    Real pivot_column[one_part ? 1 : most_rows];
    Probes probes[factor_only ? capacity : 1];  ///< By step.
    int winners[takes_team ? capacity : 1];     ///< By step.
    std::uint32_t largest_of_row[MostParts][one_part ? 1 : most_rows];
    std::uint32_t largest[4];
    std::uint64_t sums[2];
    std::uint64_t nearest;
    Votes votes[3];
    SymmetryScratch symmetry;
    int exponents[Scaling::room * capacity];
    std::uint8_t order[capacity];
  };
  using Scratch = Staggered<Contents>;

  struct Worker {
    Real a[Columns];  ///< After k steps, slot s holds column (s + k) % Columns of its part.
    Real pivot;       ///< That of the row's own step.
    Real by_row;      ///< What the row has gathered of lu_probe.
    Real by_column;   ///< The same for the column of that number.
    int row;
    int part;
    /// tag_mask - row, and then ~step once the row has been the pivot. With the leading bits of a
    /// magnitude above it, the largest such key is the next pivot's.
    int tag;

    [[nodiscard]] ISOKERN_INLINE int step() const { return ~tag; }
  };
  /// Loop over these by index: nvcc may leave a range loop rolled, and then they are in memory.
  using Workers = Worker[WorkersPerThread];

  Queue queue;
  GaussJordan<Real> problem;

  [[nodiscard]] ISOKERN_INLINE int parts() const {
    return one_part ? 1 : ceil_div(queue.largest, Columns);
  }

  [[nodiscard]] ISOKERN_INLINE int rows() const {
    return ceil_div(parts() * Columns, row_step) * row_step;
  }

  ISOKERN_INLINE static std::uint32_t largest_of(const Worker& worker) {
    std::uint32_t largest = 0;
    ISOKERN_UNROLL
    for (int s = 0; s < Columns; ++s) largest = max(largest, magnitude(worker.a[s]));
    return largest;
  }

  /// Padded rows count as used.
  ISOKERN_INLINE void place(int n, int rank, Worker& worker) const {
    worker.part = one_part ? 0 : rank / rows();
    worker.row = rank - worker.part * rows();
    worker.tag = worker.row < n ? tag_mask - worker.row : ~worker.row;
    worker.pivot = 1;
    worker.by_row = worker.by_column = 0;
  }

  /// Pads with zeros.
  ISOKERN_INLINE static void load(const Matrix<const Real>& in, int n, Worker& worker) {
    const int left = worker.part * Columns;
    const int count = worker.row < n ? n - left : 0;
    const Real* from = as_base(count > 0 ? &in(worker.row, left) : in.data);
    if (symmetric) {
      ISOKERN_UNROLL
      for (int s = 0; s < Columns; ++s) {
        worker.a[s] = s < count ? in.at(worker.row, left + s, true) : Real{0};
      }
    } else {
      ISOKERN_UNROLL
      for (int s = 0; s < Columns; ++s) {
        worker.a[s] = s < count ? from[s * in.column_step] : Real{0};
      }
    }
  }

  /// Whether the upper triangle differs from what the workers have taken from the lower.
  ISOKERN_INLINE static bool differs(const Matrix<const Real>& in, int n, const Workers& workers) {
    bool found = false;
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      const Worker& worker = workers[w];
      const int left = worker.part * Columns;
      const Real* from = as_base(worker.row < n && left < n ? &in(worker.row, left) : in.data);
      ISOKERN_UNROLL
      for (int s = 0; s < Columns; ++s) {
        const bool above = left + s > worker.row && left + s < n;
        found |= (above ? from[s * in.column_step] : worker.a[s]) != worker.a[s];
      }
    }
    return found;
  }

  /// Examines the loaded matrix, and notes whether it has a `small_row`.
  template <class Threads>
  ISOKERN_INLINE InputSummary summarise(const Threads& group, const Item& item, Scratch& scratch,
                                        const Workers& workers, bool& small_row) const {
    const int n = item.size;
    std::uint32_t of_rows[WorkersPerThread];
    std::uint32_t largest = 0;
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      largest = max(largest, of_rows[w] = largest_of(workers[w]));
      if constexpr (!one_part) scratch.largest_of_row[workers[w].part][workers[w].row] = of_rows[w];
    }
    largest = group.largest(largest, scratch.largest[0]);
    if (symmetric) {
      if (!problem.checks_symmetry) return {largest};
      const Matrix<const Real> in = problem.in[item];
      return {largest, asymmetry_of<Threads, Real>(group, differs(in, n, workers), in, nullptr, n,
                                                   scratch.symmetry)};
    }

    bool small = false;
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      for (int part = 0; !one_part && part < parts(); ++part) {
        of_rows[w] = max(of_rows[w], scratch.largest_of_row[part][workers[w].row]);
      }
      small |= is_small_row<Real>(of_rows[w], largest);
    }
    small_row = group.any(small, scratch.votes[0]);
    return {largest};
  }

  /// Loads the equilibrated matrix.
  template <class Threads>
  ISOKERN_INLINE InputSummary load_scaled(const Threads& group, const Item& item, Scratch& scratch,
                                          Workers& workers) const {
    const Matrix<const Real> in = problem.in[item];
    const int n = item.size;
    std::uint32_t largest = 0;
    ISOKERN_NO_UNROLL
    for (int k = group.rank(); k < n * n; k += group.size()) {
      largest = max(largest, magnitude(in(k % n, k / n)));
    }
    largest = group.largest(largest, scratch.largest[0]);
    equilibrate(in, problem.out[item], {scratch.exponents, n},
                SlicedLoops<Threads>{group, scratch.nearest});
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      load(problem.source(item, true), n, workers[w]);
    }
    return {largest, {}, true};
  }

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
      Real m = -leads[w] * r;
      Real entry = m;
      if (worker.tag == winner) {
        worker.tag = ~k;
        worker.pivot = leads[w];
        m = 0;
        entry = 1;
      }
      if constexpr (factor_only) {
        entry = worker.tag < 0 ? leads[w] : -m;
        m = worker.tag < 0 ? Real{0} : m;
        gather_probes(scratch, k, m, r, worker);
      }
      add_and_rotate(worker.a, m, scratch.pivot_row[worker.part]);
      if (worker.part == owner) worker.a[Columns - 1] = entry;
    }
  }

  ISOKERN_INLINE static unsigned part_of(unsigned column) { return column / Columns; }
  ISOKERN_INLINE static unsigned slot_of(unsigned column, unsigned steps) {
    return (column + capacity - steps) % Columns;
  }

  /// Scales the worker's row, and notes where its step's column goes.
  ISOKERN_INLINE void finish(int n, int column_step, Scratch& scratch, Worker& worker) const {
    const int k = worker.step();
    if (worker.part == 0 && k < capacity) {
      const int target = factor_only ? k : worker.row;
      scratch.targets[part_of(k)][slot_of(k, n)] = k < n ? target * column_step : -1;
    }
    const Real scale = factor_only ? Real{1} : 1 / worker.pivot;
    ISOKERN_UNROLL
    for (int s = 0; s < Columns; ++s) worker.a[s] = result(worker.a[s], scale);
  }

  /// The verdict on a finished inverse. A group with n = 0 only keeps the others company.
  template <class Threads>
  ISOKERN_INLINE Verdict verdict_on_inverse(const Threads& group, const Matrix<const Real>& source,
                                            int n, const InputSummary& before, Real largest_product,
                                            Scratch& scratch, const Workers& workers) const {
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      const Worker& worker = workers[w];
      if (worker.part == 0 && worker.row < n) scratch.order[worker.step()] = worker.row;
    }
    group.barrier();
    InverseSums<Real> sums{n, largest_product, before.asymmetry.coarseness<Real>()};
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      const Worker& worker = workers[w];
      if (worker.row >= n) continue;
      // A copy in memory lets the loop stay rolled, and leaves the registers to the usual path.
      Real x[Columns];
      ISOKERN_UNROLL
      for (int s = 0; s < Columns; ++s) x[s] = worker.a[s];
      const int left = worker.part * Columns;
      ISOKERN_NO_UNROLL
      for (int j = left; j < min(n, left + Columns); ++j) {
        sums.add(source.at(scratch.order[j], worker.step(), symmetric), x[slot_of(j, n)]);
      }
    }
    sums.sensitivity = group.sum(sums.sensitivity, scratch.sums[0]);
    sums.trace = group.sum(sums.trace, scratch.sums[1]);
    sums.explains_product = group.any(sums.explains_product, scratch.votes[1]);
    return problem.verdict_of_sums(sums, before);
  }

  /// As probe_factors, from what the steps have left.
  template <class Threads>
  ISOKERN_INLINE static Suspicions suspicions(const Threads& group, int n, Real bound,
                                              Scratch& scratch, const Workers& workers) {
    Suspicions own;
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      const Worker& worker = workers[w];
      if (worker.part != 0 || worker.row >= n) continue;
      const Probes probes = scratch.probes[worker.step()];
      own.add(worker.pivot, probes.q, probes.g, bound, n);
    }
    return {group.any(own.of_units, scratch.votes[1]),
            group.any(own.of_sensitivity, scratch.votes[2])};
  }

  ISOKERN_INLINE static void store(const Matrix<Real>& out, int n, const Scratch& scratch,
                                   const Workers& workers) {
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      const Worker& worker = workers[w];
      if (worker.row >= n) continue;
      Real* const row = as_base(&out(worker.step(), 0));
      scratch.targets[worker.part].for_each([&](int s, int target) {
        if (target >= 0) row[target] = worker.a[s];
      });
    }
  }

  /// Averages the row with the stored column of the same number.
  ISOKERN_INLINE static void average_with(const Matrix<Real>& out, int n, Worker& worker) {
    ISOKERN_UNROLL
    for (int s = 0; s < Columns; ++s) {
      const int column = worker.part * Columns + static_cast<unsigned>(s + n) % Columns;
      if (max(column, worker.row) >= n || column == worker.row) continue;
      worker.a[s] = average(worker.a[s], out(column, worker.row));
    }
  }

  /// Stores the results, unless the matrix must start again, which it returns.
  template <bool Scaled, class Threads>
  ISOKERN_INLINE bool conclude(const Threads& group, const Item& item, Scratch& scratch,
                               Workers& workers, const InputSummary& before, bool small_row) const {
    const int n = item.size;
    const Matrix<Real> out = problem.out[item];
    std::uint32_t largest_out = 0;
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      Worker& worker = workers[w];
      finish(n, out.column_step, scratch, worker);
      largest_out = max(largest_out, largest_of(worker));
    }
    largest_out = group.largest(largest_out, scratch.largest[1]);

    const Matrix<const Real> source = problem.source(item, before.scaled);
    const Real bound = problem.source_bound(before.largest, before.scaled);
    std::uint32_t worst = precedence(before.asymmetry.status<Real>());
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      const Worker& worker = workers[w];
      if (worker.part != 0 || worker.row >= n) continue;
      const Status step =
          problem.step_status(source, n, worker.step(), worker.row, worker.pivot, largest_out);
      if (step.outcome != Outcome::ok) worst = max(worst, precedence(step));
    }
    Status verdict{};
    if (group.warp_any(group.any(worst != 0, scratch.votes[0]))) {
      verdict = from_precedence(group.largest(worst, scratch.largest[2]));
    }
    verdict = problem.check_range(verdict, n, largest_out);
    const Real product = bound * from_magnitude<Real>(largest_out);
    const bool doubtful = problem.needs_sums(verdict, before, product, product * n * n, n);
    Verdict after{verdict};
    if constexpr (factor_only) {
      after = suspicions(group, n, bound, scratch, workers).verdict(verdict);
    } else if (group.warp_any(doubtful)) {
      const Verdict found =
          verdict_on_inverse(group, source, doubtful ? n : 0, before, product, scratch, workers);
      if (doubtful) after = found;
    }
    verdict = after.verdict;
    const bool repeats = small_row || problem.must_repeat(before, after);
    const bool reports = group.rank() == 0 && item.index >= 0 && !repeats;
    if (!Scaled && reports) problem.report(item, verdict, before.largest, largest_out);
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      const Worker& worker = workers[w];
      if (problem.row_order == nullptr || worker.part != 0 || worker.row >= n) continue;
      const int k = verdict.failed() ? worker.row : worker.step();
      problem.row_order[item.rows_before + k] = worker.row;
    }

    const int stored = verdict.failed() || repeats ? 0 : n;
    store(out, stored, scratch, workers);
    if constexpr (symmetric) {
      group.barrier();
      ISOKERN_UNROLL
      for (int w = 0; w < WorkersPerThread; ++w) average_with(out, stored, workers[w]);
      group.barrier();
      store(out, stored, scratch, workers);
    }
    if constexpr (Scaled) {
      group.barrier();
      largest_out = group.largest(problem.unscale(item, {scratch.exponents, stored}, group.slice()),
                                  scratch.largest[3]);
      verdict = problem.check_range(verdict, n, largest_out);
      if (reports) problem.report(item, verdict, before.largest, largest_out);
    }
    if (verdict.failed() && !repeats) fill_nan(out, n, group.slice());
    return repeats;
  }

  /// Returns whether the matrix must start again. The scaled attempt is a copy of the code, which
  /// keeps its needs out of the registers of the usual one.
  template <bool Scaled, class Threads>
  ISOKERN_INLINE bool attempt(const Threads& group, const Item& item) const {
    auto& scratch = group.template scratch<Scratch>();
    Workers workers;
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      place(item.size, group.rank() + w * group.size(), workers[w]);
      if (!Scaled) load(problem.in[item], item.size, workers[w]);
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
      before = load_scaled(group, item, scratch, workers);
    } else {
      before = summarise(group, item, scratch, workers, small_row);
    }

    const int steps = group.warp_max(item.size);
    ISOKERN_NO_UNROLL
    for (int k = 0; k < steps; ++k) step(group, scratch, workers, k, item.size);
    return conclude<Scaled>(group, item, scratch, workers, before, small_row);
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
