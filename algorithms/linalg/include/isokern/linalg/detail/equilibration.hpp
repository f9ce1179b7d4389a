#pragma once

// Choosing a Scaling. Partial pivoting compares the entries of a column, so it is misled by rows in
// different units. Dividing each row by its largest entry mends that only if the columns are in one
// unit, or the matrix is dense. So otherwise that start is improved in three steps:
//   1. The Hungarian method finds the n entries, one in each row and column, with the largest
//      product, and scales them to 1 with no other entry above.
//   2. The scalings that do so form a convex set. On its edge other entries tie with those n, and
//      a run of such pivots is unstable. So the scaling moves three quarters of the way to the
//      midpoint of two opposite corners, which are found as shortest paths and depend on no units.
//   3. A tie can remain. So each row and its column then move, a few times, towards the point where
//      the largest of their other entries are equally far below 1.
// All of it is integer arithmetic on logarithms, and so the same on any number of threads.

#include <isokern/linalg/detail/loops.hpp>
#include <isokern/linalg/detail/scaling.hpp>

namespace isokern::linalg::detail {

template <class Real, class Threads>
class Equilibration {
 public:
  /// `scaling.n` is 0 for threads that only keep others company.
  ISOKERN_INLINE Equilibration(const Matrix<const Real>& a, const Scaling& scaling,
                               const Threads& threads)
      : a_(a), scaling_(scaling), threads_(threads) {}

  /// Writes the scaled matrix, whose entries are below 2, to `scaled`, which may be the matrix
  /// itself. Ends with a barrier.
  ISOKERN_INLINE void run(const Matrix<Real>& scaled) const {
    const int n = scaling_.n;
    find_largest(a_, nullptr, rows());
    threads_.barrier();
    if (const bool done = rows_suffice(); threads_.any(!done)) {
      Equilibration(a_, {scaling_.exponents, done ? 0 : n}, threads_).improve();
    }
    threads_.for_each(2 * n, [&](int i) { scaling_.exponents[i] >>= fraction_bits; });
    threads_.barrier();
    ISOKERN_NO_UNROLL
    for (int j = 0; j < n; ++j) {
      threads_.for_each(
          n, [&](int i) { scaled(i, j) = shifted(a_(i, j), -rows()[i] - columns()[j]); });
    }
    threads_.barrier();
  }

 private:
  static constexpr int fraction_bits = 5;
  /// The logarithm of 2.
  static constexpr int octave = 1 << fraction_bits;
  /// The distance to a column that no path reaches; also minus the logarithm of 0.
  static constexpr int far = 1 << 29;

  struct Nearest {
    int column;
    int distance;
  };

  [[nodiscard]] ISOKERN_INLINE int* rows() const { return scaling_.rows(); }
  [[nodiscard]] ISOKERN_INLINE int* columns() const { return scaling_.columns(); }
  // By column: the matched row or -1; the distance in a search, complemented once it is final; and
  // the column before it on that path.
  [[nodiscard]] ISOKERN_INLINE int* row_of() const { return scaling_.spare(0); }
  [[nodiscard]] ISOKERN_INLINE int* distances() const { return scaling_.spare(1); }
  [[nodiscard]] ISOKERN_INLINE int* previous() const { return scaling_.spare(2); }

  /// From log2(1 + f) = f + 0.34 f (1 - f), nearly, with f in 256ths. The whole part is exact.
  ISOKERN_INLINE static int logarithm(Real x) {
    const auto size = static_cast<int>(magnitude(x));
    const int linear = (size >> (exponent_shift<Real> - 8)) - 256 * exponent_bias<Real>;
    const int f = linear & 255;
    return size == 0 ? -far : (linear + (f * (256 - f) * 87 >> 16)) >> (8 - fraction_bits);
  }

  /// Sets `own[i]` to the largest logarithm in row i of `a`, less `others[j]` if there are any.
  ISOKERN_INLINE void find_largest(const Matrix<const Real>& a, const int* others, int* own) const {
    threads_.for_each(scaling_.n, [&](int i) {
      int largest = -far;
      ISOKERN_NO_UNROLL
      for (int j = 0; j < scaling_.n; ++j) {
        largest = max(largest, logarithm(a(i, j)) - (others != nullptr ? others[j] : 0));
      }
      own[i] = largest < -far / 2 ? 0 : largest;
    });
  }

  /// Whether, with the rows scaled, over three quarters of each column are within a factor of 32
  /// of 1. Leaves the columns unscaled.
  [[nodiscard]] ISOKERN_INLINE bool rows_suffice() const {
    const int n = scaling_.n;
    const std::uint64_t least = threads_.least(n, [&](int j) {
      columns()[j] = 0;
      int large = 0;
      ISOKERN_NO_UNROLL
      for (int i = 0; i < n; ++i) large += logarithm(a_(i, j)) > rows()[i] - 5 * octave;
      return 4 * large > 3 * n;
    });
    return least != 0;
  }

  /// The three steps, after which the exponents are rounded to whole ones.
  ISOKERN_INLINE void improve() const {
    start();
    const int matched = match() ? scaling_.n : 0;
    centre(matched);
    break_ties(matched);
    threads_.for_each(scaling_.n, [&](int i) { rows()[i] = (rows()[i] + octave / 2) & -octave; });
    threads_.barrier();
    find_largest(a_.transposed(), rows(), columns());
    threads_.barrier();
  }

  /// Scales the columns after the rows, or starts again with the columns if that gives a larger
  /// determinant.
  ISOKERN_INLINE void start() const {
    const int n = scaling_.n;
    int* const rival_rows = distances();
    int* const rival_columns = previous();
    find_largest(a_.transposed(), nullptr, rival_columns);
    threads_.barrier();
    find_largest(a_.transposed(), rows(), columns());
    find_largest(a_, rival_columns, rival_rows);
    threads_.barrier();
    std::int64_t gain = 0;
    ISOKERN_NO_UNROLL
    for (int i = 0; i < n; ++i) gain += rows()[i] + columns()[i] - rival_rows[i] - rival_columns[i];
    threads_.barrier();
    threads_.for_each(n, [&](int i) {
      row_of()[i] = -1;
      if (gain <= 0) return;
      rows()[i] = rival_rows[i];
      columns()[i] = rival_columns[i];
    });
    threads_.barrier();
  }

  /// Minus the logarithm of a scaled entry: never negative, and `far` for 0.
  [[nodiscard]] ISOKERN_INLINE int cost(int i, int j) const {
    const int size = logarithm(a_(i, j));
    return size == -far ? far : rows()[i] + columns()[j] - size;
  }

  /// A step of Dijkstra's search over `n` columns. `distance_to(j)` offers each a new path.
  template <class Distance>
  [[nodiscard]] ISOKERN_INLINE Nearest find_nearest(int n, const Distance& distance_to) const {
    const std::uint64_t key = threads_.least(n, [&](int j) {
      if (distances()[j] < 0) return ~std::uint64_t{0};
      const int distance = distances()[j] = min(distances()[j], distance_to(j));
      // Of equally near columns a free one comes first, since it ends the search.
      return static_cast<std::uint64_t>(distance) << 32 | (row_of()[j] >= 0) << 16 | j;
    });
    return {static_cast<int>(key & 0xffff), static_cast<int>(key >> 32)};
  }

  ISOKERN_INLINE void settle(const Nearest& nearest) const {
    threads_.for_one(nearest.column, [&] { distances()[nearest.column] = ~nearest.distance; });
  }

  /// Step 1. False if the zeros allow no such n entries, or no number could hold their scaling.
  [[nodiscard]] ISOKERN_INLINE bool match() const {
    int n = scaling_.n;
    int drift = 0;
    ISOKERN_NO_UNROLL
    for (int new_row = 0; threads_.any(new_row < n); ++new_row) {
      threads_.for_each(n, [&](int j) { distances()[j] = far; });
      Nearest last{-1, 0};
      ISOKERN_NO_UNROLL
      for (int row = new_row < n ? new_row : -1; threads_.any(row >= 0);) {
        const Nearest next = find_nearest(row >= 0 ? n : 0, [&](int j) {
          const int distance = last.distance + cost(row, j);
          if (distance < distances()[j]) previous()[j] = last.column;
          return distance;
        });
        if (row < 0) continue;
        settle(last = next);
        if (drift + last.distance > far / 4) n = 0;
        row = n != 0 ? row_of()[last.column] : -1;
      }
      const bool found = new_row < n;
      drift += found ? last.distance : 0;
      threads_.barrier();
      threads_.for_each(found ? n : 0, [&](int j) {
        if (distances()[j] >= 0 || j == last.column) return;
        columns()[j] += last.distance - ~distances()[j];
        rows()[row_of()[j]] -= last.distance - ~distances()[j];
      });
      threads_.barrier();
      threads_.for_one(0, [&] {
        if (!found) return;
        rows()[new_row] -= last.distance;
        int j = last.column;
        for (; previous()[j] >= 0; j = previous()[j]) row_of()[j] = row_of()[previous()[j]];
        row_of()[j] = new_row;
      });
      threads_.barrier();
    }
    return n != 0;
  }

  /// Step 2. A column and its row are one node, and the paths lead from node 0 and
  /// then to it. Where none goes on, the search starts again from the first node left.
  ISOKERN_INLINE void centre(int n) const {
    // Entries of the scaled inverse may underflow, and must then be negligible once scaled back.
    constexpr int largest_shift = exponent_bias<Real> * octave / 3;
    int* const outward = previous();
    ISOKERN_NO_UNROLL
    for (int pass = 0; pass < 2; ++pass) {
      threads_.for_each(n, [&](int j) {
        outward[j] = ~distances()[j];
        distances()[j] = far;
      });
      Nearest last{-1, 0};
      ISOKERN_NO_UNROLL
      for (int step = 0; threads_.any(step < n); ++step) {
        const Nearest next = find_nearest(step < n ? n : 0, [&](int j) {
          if (last.column < 0) return int{far};
          return last.distance +
                 cost(row_of()[pass == 0 ? last.column : j], pass == 0 ? j : last.column);
        });
        if (step >= n) continue;
        last = {next.column, next.distance < far ? next.distance : last.distance + 4 * octave};
        settle(last);
      }
    }
    threads_.barrier();
    threads_.for_each(n, [&](int j) {
      const int shift = (outward[j] - ~distances()[j]) * 3 / 8;
      const int within = max(-largest_shift, min(shift, largest_shift));
      rows()[row_of()[j]] += within;
      columns()[j] -= within;
    });
    threads_.barrier();
  }

  /// Step 3. Entries that are far below 1 already have no say.
  ISOKERN_INLINE void break_ties(int n) const {
    constexpr int sweeps = 4;
    int* const shifts = previous();
    ISOKERN_NO_UNROLL
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      threads_.for_each(n, [&](int j) {
        int in_row = 8 * octave;
        int in_column = 8 * octave;
        ISOKERN_NO_UNROLL
        for (int other = 0; other < n; ++other) {
          if (other == j) continue;
          in_row = min(in_row, cost(row_of()[j], other));
          in_column = min(in_column, cost(row_of()[other], j));
        }
        shifts[j] = (in_column - in_row) * 3 / 8;
      });
      threads_.barrier();
      threads_.for_each(n, [&](int j) {
        rows()[row_of()[j]] += shifts[j];
        columns()[j] -= shifts[j];
      });
      threads_.barrier();
    }
  }

  Matrix<const Real> a_;
  Scaling scaling_;
  const Threads& threads_;
};

template <class Real, class Threads>
ISOKERN_INLINE void equilibrate(const Matrix<const Real>& a, const Matrix<Real>& scaled,
                                const Scaling& scaling, const Threads& threads) {
  Equilibration<Real, Threads>(a, scaling, threads).run(scaled);
}

}  // namespace isokern::linalg::detail
