#pragma once

// Gauss-Jordan elimination of small matrices, one to a SIMD lane.

#include "gauss_jordan_results.hpp"
#include "gauss_jordan_steps.hpp"
#include "lane_inputs.hpp"
#include "symmetry_check.hpp"

namespace isokern::linalg::detail::cpu {

/// A vector of matrices of this size fits in the first-level cache.
inline constexpr int largest_in_lanes = vector_bytes == 64 ? 20 : 24;

/// lu_probe in each lane, for matrices that are not scaled.
template <class Real>
class LaneProbes {
 public:
  using V = Vector<Real>;

  LaneProbes(int n, V bound) : n_(n), bound_(bound) {
    std::fill_n(by_row_, n, V{});
    std::fill_n(by_column_, n, V{});
  }

  /// Step k, with its pivot in row `p`, and the multipliers `m`.
  void step(int k, Integers<Real> p, V r, const V* pivot_row, const V* m) {
    V gathered = {};
    for (int i = 0; i < n_; ++i) gathered = p == i ? by_row_[i] : gathered;
    const V q = lu_probe<Real>(gathered);
    const V g = lu_probe<Real>(by_column_[k]);
    for (int i = 0; i < n_; ++i) by_row_[i] = fma(m[i], q, by_row_[i]);
    for (int j = k + 1; j < n_; ++j) by_column_[j] = fma(-pivot_row[j], g * r, by_column_[j]);
    const V pivot = vector_abs(pivot_row[k]);
    passed_ &= step_trusts_units<Real>(pivot, vector_abs(q), bound_, n_) &
               step_is_insensitive<Real>(pivot, vector_abs(q), vector_abs(g), bound_, n_);
  }

  /// The lanes in which no step raised a suspicion.
  [[nodiscard]] Integers<Real> passed() const { return passed_; }

 private:
  int n_;
  V bound_;
  V by_row_[largest_in_lanes];
  V by_column_[largest_in_lanes];
  Integers<Real> passed_ = ~Integers<Real>{};
};

/// The lanes that are sure to be `ok`, if their matrices are symmetric where due, not scaled, and
/// pass their probes.
template <class Real>
ISOKERN_INLINE Integers<Real> lanes_beyond_doubt(const GaussJordan<Real>& problem, int n,
                                                 const Vector<Real>* pivots,
                                                 const Integers<Real>* largest_in_column,
                                                 Integers<Real> largest_before,
                                                 Integers<Real> largest_after) {
  const Vector<Real> largest = from_magnitudes<Real>(largest_before);
  const Vector<Real> largest_out = from_magnitudes<Real>(largest_after);
  const Vector<Real> product = largest * largest_out;
  const Real most_spread = problem.symmetric ? infinity<Real>() : harmless_spread<Real>;
  Integers<Real> passed = problem.factor_only
                              ? largest_out < infinity<Real>()
                              : proves_insensitive<Real>(product * static_cast<Real>(n * n), n) &
                                    (product <= most_spread);
  for (int k = 0; k < n; ++k) {
    const Vector<Real> size = problem.symmetric ? pivots[k] : vector_abs(pivots[k]);
    const Vector<Real> most = from_magnitudes<Real>(largest_in_column[k]) * growth_limit<Real>(n);
    passed &= is_usable_pivot<Real>(size) & (size <= most);
  }
  return passed;
}

/// One matrix to a lane. Returns how many must start `again`, and puts those first in `repeats`.
template <class Real>
int eliminate_in_lanes(const GaussJordan<Real>& problem, const Item* items, int count,
                       Real* scratch, bool again, Item* repeats) {
  using V = Vector<Real>;
  constexpr int lanes = width<Real>;
  const int n = items[0].size;
  const auto matrix_in = [&](int lane) { return Matrix<Real>{scratch + lane, lanes, n * lanes}; };
  const Matrix<V> a{vectors(scratch), 1, n};
  const LaneInputs<Real> in(problem.in, items);
  const bool one_triangle = problem.symmetric && !problem.checks_symmetry;
  if (!one_triangle) in.load_all(n, a);
  for (int j = 0; one_triangle && j < n; ++j) in.load(j, j, n, &a(0, j));
  const auto differ = problem.checks_symmetry ? lanes_that_differ<Real>(a, n) : Integers<Real>{};
  for (int j = 0; problem.symmetric && j < n; ++j) {
    for (int i = 0; i < j; ++i) a(i, j) = a(j, i);
  }
  Matrix<Real> outs[lanes];
  for (int lane = 0; lane < lanes; ++lane) outs[lane] = problem.out[items[lane]];

  const RowSizes<Real> rows(a, n, n);
  Integers<Real> largest_in_column[largest_in_lanes];
  for (int j = 0; j < n; ++j) largest_in_column[j] = largest_magnitudes<Real>(&a(0, j), n);
  int exponents[lanes][Scaling::room * largest_in_lanes];
  Integers<Real> scaled = broadcast<Integer<Real>>(again ? -1 : 0);
  if (!problem.symmetric) scaled |= is_small_row<Real>(rows.least, rows.largest);
  if (any_lane(scaled)) {
    for (int lane = 0; lane < count; ++lane) {
      if (scaled[lane] == 0) continue;
      load_equilibrated(problem, items[lane], {exponents[lane], n}, matrix_in(lane));
    }
  }
  Integers<Real> used[largest_in_lanes];
  V scales[largest_in_lanes];
  V pivots[largest_in_lanes];
  int order[lanes][largest_in_lanes];
  std::fill_n(used, n, Integers<Real>{});
  std::fill_n(scales, max(n, 1), broadcast(Real{1}));  // Or GCC warns that it may stay unset.
  LaneProbes<Real> probes(problem.factor_only ? n : 0, from_magnitudes<Real>(rows.largest));
  for (int k = 0; k < n; ++k) {
    in.prefetch_next(k, 0, n);
    for (const Matrix<Real>& out : outs) prefetch(out.line(k), 0, n);
    PivotSearch<Real> search;
    for (int i = 0; i < n; ++i) search.offer(a(i, k), broadcast<Integer<Real>>(i), used[i]);
    const Integers<Real> p = problem.symmetric ? broadcast<Integer<Real>>(k) : search.row;
    V pivot_row[largest_in_lanes];
    for (int lane = 0; lane < lanes; ++lane) order[lane][k] = static_cast<int>(p[lane]);
    for (int j = 0; j < n; ++j) {
      const Real* column = scratch + j * n * lanes;
      ISOKERN_UNROLL
      for (int lane = 0; lane < lanes; ++lane) {
        reinterpret_cast<Real*>(pivot_row + j)[lane] = column[order[lane][k] * lanes + lane];
      }
    }
    pivots[k] = pivot_row[k];
    const V r = 1 / pivots[k];
    V m[largest_in_lanes];
    for (int i = 0; i < n; ++i) {
      m[i] = take_multiplier<Real>(problem.factor_only, p == i, r, a(i, k), used[i], scales[i]);
    }
    const auto u = [&](std::ptrdiff_t j) { return pivot_row[j]; };
    add_outer_product(a, n, k + 1, n, m, u);
    if (problem.factor_only) {
      probes.step(k, p, r, pivot_row, m);
    } else {
      add_outer_product(a, n, 0, k, m, u);
    }
  }
  scale_rows<Real>(a, n, n, scales);
  const Integers<Real> largest_after = largest_magnitudes<Real>(a.data, n * n);
  const Integers<Real> passed =
      lanes_beyond_doubt(problem, n, pivots, largest_in_column, rows.largest, largest_after) &
      probes.passed() & ~scaled & ~differ;

  int repeated = 0;
  for (int lane = 0; lane < count; ++lane) {
    const Item& item = items[lane];
    const auto largest_in = static_cast<std::uint32_t>(rows.largest[lane]);
    const auto largest_out = static_cast<std::uint32_t>(largest_after[lane]);
    if (passed[lane] != 0) {
      problem.report(item, {}, largest_in, largest_out);
      store(problem, item, outs[lane], matrix_in(lane), order[lane]);
      continue;
    }
    const Asymmetry asymmetry =
        differ[lane] != 0 ? asymmetry_of<Real>(problem.in[item], {}, n) : Asymmetry{};
    Real spare[2 * largest_in_lanes];
    const Eliminated<Real> done{
        matrix_in(lane), order[lane],          {largest_in, asymmetry, scaled[lane] != 0},
        largest_out,     {exponents[lane], n}, spare};
    const Status steps =
        status_of_steps(problem, item, done, reinterpret_cast<Real*>(pivots) + lane, lanes);
    if (!conclude(problem, item, done, steps)) repeats[repeated++] = item;
  }
  return repeated;
}

/// Both rounds. Lanes to spare hold a copy of the last matrix.
template <class Real>
void eliminate_run(const GaussJordan<Real>& problem, const Item* items, int count, Real* scratch) {
  Item repeats[width<Real>];
  count = eliminate_in_lanes(problem, items, count, scratch, false, repeats);
  if (count == 0) return;
  std::fill(repeats + count, std::end(repeats), repeats[count - 1]);
  eliminate_in_lanes(problem, repeats, count, scratch, true, repeats);
}

}  // namespace isokern::linalg::detail::cpu
