#pragma once

// What the workers of gauss_jordan_registers.hpp do after the last step: they give the matrix its
// status, and store its results.

#include "gauss_jordan_workers.hpp"

namespace isokern::linalg::detail {

template <class Real, Task Does, int Columns, int MostParts, int WorkersPerThread,
          template <class> class Matrices>
struct GaussJordanResults
    : GaussJordanWorkers<Real, Does, Columns, MostParts, WorkersPerThread, Matrices> {
  using Base = GaussJordanWorkers<Real, Does, Columns, MostParts, WorkersPerThread, Matrices>;
  using Base::Base;
  using Base::capacity, Base::factor_only, Base::symmetric;
  using Base::largest_of, Base::part_of, Base::problem, Base::slot_of;
  using typename Base::Probes, typename Base::Scratch, typename Base::Worker,
      typename Base::Workers;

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
      Real* const row = Matrices<Real>::base(&out(worker.step(), 0));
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
};

}  // namespace isokern::linalg::detail
