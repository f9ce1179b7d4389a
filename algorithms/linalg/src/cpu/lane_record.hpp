#pragma once

// What comes before and after the elimination of matrices in lanes: they are loaded and measured,
// and then judged, all at once if they are beyond doubt, and else one by one.

#include "gauss_jordan_copy.hpp"
#include "gauss_jordan_results.hpp"
#include "lane_matrices.hpp"
#include "symmetry_check.hpp"

namespace isokern::linalg::detail::cpu {

/// A vector of matrices of this size about fills the first-level cache.
inline constexpr int largest_in_lanes = vector_bytes == 64 ? 20 : 32;

/// The matrices of a run that must start again, equilibrated.
template <class Real>
struct Repeats {
  Item items[width<Real>];
  int count = 0;
};

/// One lane of a block of vectors.
template <class Real>
ISOKERN_INLINE Matrix<Real> matrix_in_lane(const Matrix<Vector<Real>>& a, int lane) {
  return {reinterpret_cast<Real*>(a.data) + lane, a.row_step * width<Real>,
          a.column_step * width<Real>};
}

/// What is known of each lane's matrix.
template <class Real>
class LaneRecord {
 public:
  using V = Vector<Real>;

  // Elimination sets these.
  Integers<Real> order[largest_in_lanes];  ///< The row of the input that held each pivot.
  V pivots[largest_in_lanes];
  Integers<Real> largest_out;

  /// Fills the working copy `a`, equilibrated in the lanes that need it, or in all if they start
  /// `again`.
  ISOKERN_INLINE void load(const GaussJordan<Real>& problem, const Queue& run, int n, bool again,
                           const LaneMatrices<const Real>& in, const Matrix<V>& a) {
    asymmetric_ = Integers<Real>{};
    if (!problem.symmetric || problem.checks_symmetry) in.load_all(n, a);
    if (problem.symmetric) load_symmetric(problem, n, in, a);
    const RowSizes<Real> rows(a, n, n);
    largest_in_ = rows.largest;
    for (int j = 0; may_run_away(n) && j < n; ++j) {
      largest_in_column_[j] = largest_magnitudes<Real>(&a(0, j), n);
    }
    scaled_ = broadcast<Integer<Real>>(again ? -1 : 0);
    if (!problem.symmetric) scaled_ |= is_small_row<Real>(rows.least, rows.largest);
    if (!all_lanes(~scaled_)) equilibrate(problem, run, a);
  }

  [[nodiscard]] ISOKERN_INLINE V largest_in() const { return from_magnitudes<Real>(largest_in_); }

  /// The lanes that are sure to be `ok`; for LU factors, if they also pass their probes.
  [[nodiscard]] ISOKERN_INLINE Integers<Real> beyond_doubt(const GaussJordanRules<Real>& rules,
                                                           int n) const {
    const V largest_result = from_magnitudes<Real>(largest_out);
    const V product = largest_in() * largest_result;
    const Real most_spread = rules.symmetric ? infinity<Real>() : harmless_spread<Real>;
    Integers<Real> passed = rules.factor_only
                                ? largest_result < infinity<Real>()
                                : proves_insensitive<Real>(product * static_cast<Real>(n * n), n) &
                                      (product <= most_spread);
    for (int k = 0; k < n; ++k) {
      const V size = rules.symmetric ? pivots[k] : vector_abs(pivots[k]);
      passed &= is_usable_pivot<Real>(size);
      if (!may_run_away(n)) continue;
      passed &= size <= from_magnitudes<Real>(largest_in_column_[k]) * growth_limit<Real>(n);
    }
    return passed & ~scaled_ & ~asymmetric_;
  }

  /// Reports the lanes that have `passed`, whose matrices the caller stores, and concludes the
  /// others. The rows of `a` are `in_order` of their pivots, or else where they were.
  ISOKERN_INLINE void report(const GaussJordan<Real>& problem, const Queue& run, const Matrix<V>& a,
                             bool in_order, Integers<Real> passed, Repeats<Real>& repeats) {
    if (run.count < width<Real> || !all_lanes(passed) || problem.row_order != nullptr) {
      return report_each(problem, run, a, in_order, passed, repeats);
    }
    for (int lane = 0; lane < width<Real>; ++lane) report_ok(problem, run[lane], lane);
  }

  void copy_order(int lane, int n, int* to) const {
    for (int k = 0; k < n; ++k) to[k] = static_cast<int>(order[k][lane]);
  }

 private:
  /// Each step at most doubles a column, or barely more, so no pivot reaches 2^n times its column.
  ISOKERN_INLINE static bool may_run_away(int n) {
    return static_cast<Real>(std::int64_t{1} << n) > growth_limit<Real>(n);
  }

  ISOKERN_INLINE void report_ok(const GaussJordan<Real>& problem, const Item& item,
                                int lane) const {
    problem.report(item, {}, largest_in_[lane], largest_out[lane]);
  }

  [[gnu::noinline]] void report_each(const GaussJordan<Real>& problem, const Queue& run,
                                     const Matrix<V>& a, bool in_order, Integers<Real> passed,
                                     Repeats<Real>& repeats) {
    for (int lane = 0; lane < run.count; ++lane) {
      const Item item = run[lane];
      if (passed[lane] != 0) {
        report_ok(problem, item, lane);
        if (problem.row_order != nullptr)
          copy_order(lane, item.size, problem.row_order + item.rows_before);
      } else if (!conclude_lane(problem, item, a, in_order, lane)) {
        repeats.items[repeats.count++] = item;
      }
    }
  }

  /// Mirrors the lower triangle. If the two are to be compared, `a` has both already.
  [[gnu::noinline]] void load_symmetric(const GaussJordanRules<Real>& rules, int n,
                                        const LaneMatrices<const Real>& in, const Matrix<V>& a) {
    if (rules.checks_symmetry) asymmetric_ = lanes_that_differ<Real>(a, n);
    for (int j = 0; j < n; ++j) {
      if (!rules.checks_symmetry) in.load(j, j, n, &a(0, j));
      for (int i = 0; i < j; ++i) a(i, j) = a(j, i);
    }
  }

  [[gnu::noinline]] void equilibrate(const GaussJordan<Real>& problem, const Queue& run,
                                     const Matrix<V>& a) {
    for (int lane = 0; lane < run.count; ++lane) {
      if (scaled_[lane] == 0) continue;
      const Item item = run[lane];
      load_equilibrated(problem, item, {exponents_[lane], item.size},
                        matrix_in_lane<Real>(a, lane));
    }
  }

  bool conclude_lane(const GaussJordan<Real>& problem, const Item& item, const Matrix<V>& a,
                     bool in_order, int lane) {
    const int n = item.size;
    int rows[largest_in_lanes];
    copy_order(lane, n, rows);
    int steps[largest_in_lanes];
    std::iota(steps, steps + n, 0);
    const Asymmetry asymmetry =
        asymmetric_[lane] != 0 ? asymmetry_of<Real>(problem.in[item], {}, n) : Asymmetry{};
    Real spare[2 * largest_in_lanes];
    const Eliminated<Real> done{
        .a = matrix_in_lane<Real>(a, lane),
        .order = rows,
        .places = in_order ? steps : rows,
        .before = {static_cast<std::uint32_t>(largest_in_[lane]), asymmetry, scaled_[lane] != 0},
        .largest_out = static_cast<std::uint32_t>(largest_out[lane]),
        .scaling = {exponents_[lane], n},
        .spare = spare};
    const Real* own_pivots = reinterpret_cast<const Real*>(pivots) + lane;
    return conclude(problem, item, done,
                    status_of_steps(problem, item, done, own_pivots, width<Real>));
  }

  Integers<Real> largest_in_;
  Integers<Real> largest_in_column_[largest_in_lanes];
  Integers<Real> asymmetric_;  ///< Not exactly symmetric, where that is checked.
  Integers<Real> scaled_;
  int exponents_[width<Real>][Scaling::room * largest_in_lanes];  ///< Of the scaled lanes.
};

/// Makes each lane's inverse exactly symmetric.
template <class Real>
[[gnu::noinline]] void average_triangles(const Matrix<Vector<Real>>& a, int n) {
  for (int j = 0; j < n; ++j) {
    for (int i = j + 1; i < n; ++i) {
      Vector<Real> mean = a(i, j);
      const Vector<Real> mirrored = a(j, i);
      for (int lane = 0; lane < width<Real>; ++lane)
        mean[lane] = average(mean[lane], mirrored[lane]);
      a(i, j) = a(j, i) = mean;
    }
  }
}

}  // namespace isokern::linalg::detail::cpu
