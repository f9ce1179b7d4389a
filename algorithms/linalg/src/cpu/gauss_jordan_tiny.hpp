#pragma once

// Inverses of the smallest matrices, one to a SIMD lane, with code for each size.
//
// Unlike in the other schedules, rows move: step k brings its pivot into row k. Each lane has a
// pivot row of its own, so the exchange is a selection in every row below. At these sizes that
// costs less than to fetch the pivot rows and to store the results lane by lane.

#include "lane_record.hpp"

namespace isokern::linalg::detail::cpu {

inline constexpr int least_tiny = 2;
/// Each size adds its code, which is long and gains little where vectors are short.
inline constexpr int largest_tiny = vector_bytes > 16 ? 9 : 4;

template <class Real, int N>
class TinyInverses {
 public:
  /// As eliminate_in_lanes.
  [[gnu::flatten, gnu::noinline]] static void invert(const GaussJordan<Real>& problem,
                                                     const Queue& run, bool again, Real* scratch,
                                                     Repeats<Real>& repeats) {
    const Matrix<V> a{vectors(scratch), 1, N};
    const LaneMatrices<const Real> in(problem.in, run);
    const LaneMatrices<Real> out(problem.out, run);
    LaneRecord<Real> record;
    record.load(problem, run, N, again, in, a);

    for (int i = 0; i < N; ++i) record.order[i] = broadcast<Integer<Real>>(i);
    V reciprocals[N];
    ISOKERN_UNROLL
    for (int k = 0; k < N; ++k) {
      in.prefetch_part(1, k, N);
      out.prefetch_part(1, k, N);
      const Exchange exchange = choose_pivot(problem, k, &a(0, k), record.order);
      exchange(record.order, 1);
      exchange(&a(0, k), 1);
      record.pivots[k] = a(k, k);
      reciprocals[k] = 1 / a(k, k);
      eliminate(a, exchange, reciprocals[k]);
    }
    record.largest_out = scale_rows<Real>(a, N, N, reciprocals);

    const Mask passed = record.beyond_doubt(problem, N);
    record.report(problem, run, a, true, passed, repeats);
    problem.symmetric ? average_triangles<Real>(a, N) : order_columns(a, record.order);
    out.store_all(N, a, passed);
  }

 private:
  using V = Vector<Real>;
  using Mask = Integers<Real>;

  /// Exchanges entry k of a row or column with the later one, if any, that each lane has chosen.
  struct Exchange {
    int k;
    Mask chosen[N];

    template <class T>
    ISOKERN_INLINE void operator()(T* line, int step) const {
      const T displaced = line[k * step];
      T found = displaced;
      ISOKERN_UNROLL
      for (int i = k + 1; i < N; ++i) {
        const T entry = line[i * step];
        found = select(chosen[i], entry, found);
        line[i * step] = select(chosen[i], displaced, entry);
      }
      line[k * step] = found;
    }
  };

  /// Ranks the rows as PivotKey does, by where they were in the input.
  ISOKERN_INLINE static Exchange choose_pivot(const GaussJordanRules<Real>& rules, int k,
                                              const V* column, const Mask* order) {
    const auto key = [&](int i) { return pivot_sizes<Real>(column[i]) - order[i]; };
    Mask best = key(k);
    for (int i = k + 1; i < N; ++i) best = larger_magnitudes<Real>(best, key(i));
    if (rules.symmetric) best = key(k);
    Exchange exchange{k, {}};
    for (int i = k + 1; i < N; ++i) exchange.chosen[i] = key(i) == best;
    return exchange;
  }

  /// The rest of a step, once its own column is exchanged.
  ISOKERN_INLINE static void eliminate(const Matrix<V>& a, const Exchange& exchange, V r) {
    const int k = exchange.k;
    V m[N];
    for (int i = 0; i < N; ++i) {
      const auto row = step_in_pivot_column<Real>(false, i == k, i <= k, a(i, k), r);
      a(i, k) = row.entry;
      m[i] = row.multiplier;
    }
    // The next pivot's column comes first, so that the others hide its search and division.
    for_each_line(N - 1, [&](int later) {
      V* column = &a(0, later < N - 1 - k ? k + 1 + later : k + 1 + later - N);
      exchange(column, 1);
      for (int i = 0; i < N; ++i) {
        if (i != k) column[i] = eliminated(column[i], m[i], column[k]);
      }
    });
  }

  /// Moves each column j to column order[j].
  ISOKERN_INLINE static void order_columns(const Matrix<V>& a, Mask* order) {
    Exchange exchanges[N - 1];
    ISOKERN_UNROLL
    for (int k = 0; k < N - 1; ++k) {
      exchanges[k].k = k;
      for (int j = k + 1; j < N; ++j) exchanges[k].chosen[j] = order[j] == k;
      exchanges[k](order, 1);
    }
    for_each_line(N, [&](int i) {
      ISOKERN_UNROLL
      for (const Exchange& exchange : exchanges) exchange(&a(i, 0), N);
    });
  }

  /// Only the smallest are unrolled: the others would overflow the cache of instructions.
  template <class Visit>
  ISOKERN_INLINE static void for_each_line(int count, const Visit& visit) {
    if constexpr (N <= 4) {
      ISOKERN_UNROLL
      for (int line = 0; line < count; ++line) visit(line);
    } else {
#pragma GCC unroll 1
      for (int line = 0; line < count; ++line) visit(line);
    }
  }
};

}  // namespace isokern::linalg::detail::cpu
