#pragma once

// Judging and storing what Gauss-Jordan elimination leaves of a matrix on a CPU.

#include <algorithm>
#include <numeric>

#include "../problems.hpp"
#include "vector_loops.hpp"

namespace isokern::linalg::detail::cpu {

/// What elimination leaves of one matrix, with its rows already scaled.
template <class Real>
struct Eliminated {
  Matrix<Real> a;
  const int* order;   ///< The row of the input that held each pivot.
  const int* places;  ///< Where that row is in `a`.
  InputSummary before;
  std::uint32_t largest_out;
  Scaling scaling;  ///< Set if it was equilibrated.
  Real* spare;      ///< Room for two columns.
};

/// The verdict on all steps. `pivots` are `stride` apart.
template <class Real>
Status status_of_steps(const GaussJordan<Real>& problem, const Item& item,
                       const Eliminated<Real>& done, const Real* pivots, int stride) {
  const Matrix<const Real> source = problem.source(item, done.before.scaled);
  Status verdict = done.before.asymmetry.template status<Real>();
  for (int k = 0; k < item.size; ++k) {
    const Status step = problem.step_status(source, item.size, k, done.order[k], pivots[k * stride],
                                            done.largest_out);
    if (step.outcome != Outcome::ok) verdict = worse(verdict, step);
  }
  return verdict;
}

template <class Real>
[[gnu::noinline]] Verdict verdict_on_inverse(const GaussJordan<Real>& problem, const Item& item,
                                             const Eliminated<Real>& done, Real source_bound) {
  const int n = item.size;
  const Real largest_product = source_bound * from_magnitude<Real>(done.largest_out);
  if (done.a.row_step == 1) {
    // A tighter bound first, since vectors run down the columns, and their padding is zero.
    Vector<Real> sums = {};
    for (int j = 0; j < n; ++j) {
      const Vector<Real>* column = vectors(&done.a(0, j));
      Vector<Real> sum = {};
      for (int v = 0; v * width<Real> < n; ++v) sum += vector_abs(column[v]);
      sums += sum;
    }
    const Real bound = largest_lane(sums)[0] * width<Real> * source_bound;
    if (!problem.needs_sums({}, done.before, largest_product, max(bound, largest_product * n), n)) {
      return {};
    }
  }
  const Matrix<const Real> source = problem.source(item, done.before.scaled);
  InverseSums<Real> sums{n, largest_product, done.before.asymmetry.template coarseness<Real>()};
  for (int j = 0; j < n; ++j) {
    for (int k = 0; k < n; ++k) {
      sums.add(source.at(done.order[j], k, problem.symmetric), done.a(done.places[k], j));
    }
  }
  return problem.verdict_of_sums(sums, done.before);
}

/// out(k, columns[j]) = a(rows[k], j), where null `columns` stay as they are.
template <class Real>
[[gnu::noinline]] void store_in_order(const Matrix<Real>& a, int n, const int* rows,
                                      const int* columns, const Matrix<Real>& out) {
  constexpr int at_once = 4;  // Columns that share each row's look-up.
  for (int left = 0; left < n; left += at_once) {
    const Real* from[at_once];
    Real* to[at_once];
    for (int s = 0; s < at_once; ++s) {
      const int j = min(left + s, n - 1);
      from[s] = &a(0, j);
      to[s] = &out(0, columns != nullptr ? columns[j] : j);
    }
    for (std::ptrdiff_t k = 0; k < n; ++k) {
      const std::ptrdiff_t source = std::ptrdiff_t{rows[k]} * a.row_step;
      for (int s = 0; s < at_once; ++s) to[s][k * out.row_step] = from[s][source];
    }
  }
}

template <class Real>
void store(const GaussJordan<Real>& problem, const Item& item, const Eliminated<Real>& done) {
  const int n = item.size;
  const Matrix<Real> out = problem.out[item];
  if (problem.row_order != nullptr)
    std::copy_n(done.order, n, problem.row_order + item.rows_before);
  store_in_order(done.a, n, done.places, problem.factor_only ? nullptr : done.order, out);
  for (int j = 0; problem.symmetric && j < n; ++j) {
    for (int i = j + 1; i < n; ++i) out(i, j) = out(j, i) = average(out(i, j), out(j, i));
  }
}

/// Completes the verdict on the `steps`, and stores it with the results. False if the matrix must
/// start again instead.
template <class Real>
[[gnu::noinline]] bool conclude(const GaussJordan<Real>& problem, const Item& item,
                                const Eliminated<Real>& done, Status steps) {
  const int n = item.size;
  std::uint32_t largest_out = done.largest_out;
  Verdict after{problem.check_range(steps, n, largest_out)};
  const Real bound = problem.source_bound(done.before.largest, done.before.scaled);
  const Real product = bound * from_magnitude<Real>(largest_out);
  if (problem.factor_only) {
    after = probe_factors(done.a, done.places, n, bound, done.spare, OneThread{})
                .verdict(after.verdict);
  } else if (problem.needs_sums(after.verdict, done.before, product, product * n * n, n)) {
    after = verdict_on_inverse(problem, item, done, bound);
  }
  if (problem.must_repeat(done.before, after)) return false;
  Status verdict = after.verdict;
  if (!verdict.failed()) {
    store(problem, item, done);
  } else if (problem.row_order != nullptr) {
    std::iota(problem.row_order + item.rows_before, problem.row_order + item.rows_before + n, 0);
  }
  if (!verdict.failed() && done.before.scaled) {
    largest_out = problem.unscale(item, done.scaling);
    verdict = problem.check_range(verdict, n, largest_out);
  }
  if (verdict.failed()) fill_nan(problem.out[item], n);
  problem.report(item, verdict, done.before.largest, largest_out);
  return true;
}

}  // namespace isokern::linalg::detail::cpu
