#pragma once

// Gauss-Jordan elimination of small matrices, one to a SIMD lane.

#include "gauss_jordan_steps.hpp"
#include "gauss_jordan_tiny.hpp"
#include "lane_record.hpp"

namespace isokern::linalg::detail::cpu {

/// A row of each lane's own, as BlockedSteps needs it.
template <class Real>
class RowInEachLane {
 public:
  using V = Vector<Real>;

  ISOKERN_INLINE static Integers<Real> rows_in(int v) { return broadcast<Integer<Real>>(v); }
  ISOKERN_INLINE static Integers<Real> best(const PivotSearch<Real>& search) { return search.row; }

  RowInEachLane() = default;
  ISOKERN_INLINE explicit RowInEachLane(Integers<Real> rows) : offsets_(rows * vector_bytes) {}

  [[nodiscard]] ISOKERN_INLINE int row(int lane) const {
    return static_cast<unsigned>(offsets_[lane]) / vector_bytes;
  }

  /// Blending whole vectors is cheaper than inserting single numbers.
  template <int First = 0, int Count = width<Real>>
  [[nodiscard]] ISOKERN_INLINE V entry(const V* column) const {
    if constexpr (Count == 1) {
      return *reinterpret_cast<const V*>(reinterpret_cast<const std::byte*>(column) +
                                         offsets_[First]);
    } else {
      constexpr int middle = First + Count / 2;
      return joined_at<middle>(entry<First, Count / 2>(column), entry<middle, Count / 2>(column),
                               std::make_integer_sequence<int, width<Real>>());
    }
  }

 private:
  Integers<Real> offsets_;  ///< In bytes.
};

/// Moves row order[k] of each lane to row k.
template <class Real>
void order_rows(const Matrix<Vector<Real>>& a, int n, const Integers<Real>* order) {
  RowInEachLane<Real> rows[largest_in_lanes];
  for (int k = 0; k < n; ++k) rows[k] = RowInEachLane<Real>(order[k]);
  for (int j = 0; j < n; ++j) {
    Vector<Real> column[largest_in_lanes];
    for (int k = 0; k < n; ++k) column[k] = rows[k].entry(&a(0, j));
    std::copy_n(column, n, &a(0, j));
  }
}

/// The lanes in which probe_factors would raise no suspicion. The rows of `lu` are in order.
template <class Real>
Integers<Real> lanes_that_pass_probes(const Matrix<Vector<Real>>& lu, int n, Vector<Real> bound) {
  using V = Vector<Real>;
  V by_row[largest_in_lanes];
  V by_column[largest_in_lanes];
  std::fill_n(by_row, n, V{});
  std::fill_n(by_column, n, V{});
  Integers<Real> passed = ~Integers<Real>{};
  for (int k = 0; k < n; ++k) {
    const V r = 1 / lu(k, k);
    const V q = lu_probe<Real>(by_row[k]);
    const V g = lu_probe<Real>(by_column[k]);
    for (int s = k + 1; s < n; ++s) {
      by_row[s] = fma(-lu(s, k), q, by_row[s]);
      by_column[s] = fma(-lu(k, s), g * r, by_column[s]);
    }
    const V pivot = vector_abs(lu(k, k));
    passed &= step_trusts_units<Real>(pivot, vector_abs(q), bound, n) &
              step_is_insensitive<Real>(pivot, vector_abs(q), vector_abs(g), bound, n);
  }
  return passed;
}

/// The bytes that eliminate_in_lanes needs.
template <class Real>
std::size_t scratch_bytes_in_lanes(int n) {
  return sizeof(Vector<Real>) * n * (n + steps_at_once);
}

/// One round for a `run` of for_each_run, or for the `repeats` that an earlier round left.
template <class Real>
void eliminate_in_lanes(const GaussJordan<Real>& problem, const Queue& run, bool again,
                        Real* scratch, Repeats<Real>& repeats) {
  using V = Vector<Real>;
  const int n = run.largest;
  const Matrix<V> a{vectors(scratch), 1, n};
  const LaneMatrices<const Real> in(problem.in, run);
  const LaneMatrices<Real> out(problem.out, run);
  LaneRecord<Real> record;
  record.load(problem, run, n, again, in, a);

  Integers<Real> used[largest_in_lanes];
  V scales[largest_in_lanes];
  std::fill_n(used, n, Integers<Real>{});
  std::fill_n(scales, max(n, 1), broadcast(Real{1}));  // Or GCC warns that it may stay unset.
  const auto note = [&](int k, const RowInEachLane<Real>& pivot, Integers<Real> p, V value, V r) {
    in.prefetch_part(1, k, n);
    out.prefetch_part(0, k, n);
    record.order[k] = p;
    record.pivots[k] = value;
    for (int lane = 0; !problem.factor_only && lane < width<Real>; ++lane) {
      reinterpret_cast<Real*>(scales + pivot.row(lane))[lane] = r[lane];
    }
  };
  BlockedSteps<Real, RowInEachLane<Real>>{problem.symmetric, problem.factor_only, a, n, used}.take(
      0, n, {&a(0, n), 1, n}, steps_at_once, note);
  record.largest_out = scale_rows<Real>(a, n, n, scales);

  Integers<Real> passed = record.beyond_doubt(problem, n);
  if (problem.factor_only) {
    order_rows<Real>(a, n, record.order);
    passed &= lanes_that_pass_probes<Real>(a, n, record.largest_in());
  }
  const bool in_order = problem.factor_only || problem.symmetric;
  record.report(problem, run, a, in_order, passed, repeats);
  if (problem.symmetric) average_triangles<Real>(a, n);
  if (in_order) out.store_all(n, a, passed);
  for (int lane = 0; !in_order && lane < run.count; ++lane) {
    if (passed[lane] == 0) continue;
    int order[largest_in_lanes];
    record.copy_order(lane, n, order);
    store_in_order(matrix_in_lane<Real>(a, lane), n, order, order, problem.out[run[lane]]);
  }
}

/// Both rounds.
template <class Real>
ISOKERN_INLINE void eliminate_run(const GaussJordan<Real>& problem, const Queue& run,
                                  Real* scratch) {
  const int n = run.largest;
  auto* round = eliminate_in_lanes<Real>;
  if (!problem.factor_only && n >= least_tiny && n <= largest_tiny) {
    round = with_constant<largest_tiny, least_tiny>(
        n, [](auto size) { return TinyInverses<Real, size>::invert; });
  }
  Repeats<Real> repeats;
  round(problem, run, false, scratch, repeats);
  // What is equilibrated never starts again.
  if (repeats.count != 0)
    round(problem, {repeats.items, 0, repeats.count, n}, true, scratch, repeats);
}

}  // namespace isokern::linalg::detail::cpu
