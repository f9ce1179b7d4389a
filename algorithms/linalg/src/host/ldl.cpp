#include "lane_inputs.hpp"
#include "schedule.hpp"
#include "simd.hpp"

namespace isokern::linalg::detail::host {
namespace {

constexpr int largest_in_lanes = 32;
constexpr int rows_at_once = 4;

/// Rows a, d and r, and room for the last block of rows to overrun. Odd, as in padded_rows.
constexpr int lane_rows(int n) { return (n + 1 + rows_at_once) | 1; }

/// Copies column j from the diagonal down, with its entries of a and d. `w` is column-major.
template <class Real>
ISOKERN_INLINE void load_column(const Ldl<Real>& problem, const Item& item,
                                const Matrix<const Real>& b, int j, const Matrix<Real>& w) {
  const int n = item.size;
  w(j, j) = problem.input(item, b, j, j);
  const Real* from = &b(j, j);
  Real* to = &w(j, j);
  for (std::ptrdiff_t i = 1; i < n - j; ++i) to[i] = from[i * b.row_step];
  w(n, j) = problem.input(item, b, n, j);
  w(n + 1, j) = problem.input(item, b, n + 1, j);
}

/// Finishes column n from W, and stores the results.
template <class Real>
void conclude(const Ldl<Real>& problem, const Item& item, const Matrix<Real>& w) {
  const int n = item.size;
  Status verdict{};
  Real row_a = entry_or_zero(problem.e, item.index);
  Real row_d = 0;
  for (int k = 0; k < n; ++k) {
    const Real l = -w(n, k) * w(n + 2, k);
    row_a = fma(w(n, k), l, row_a);
    row_d = fma(w(n + 1, k), l, row_d);
    judge_pivot(w(k, k), k, true, verdict);
  }
  problem.report(item, verdict, row_a, row_d);
  problem.store_factors(item, w, verdict);
}

/// One matrix to a lane. Each column gathers the updates of all those before it.
template <class Real>
void eliminate_in_lanes(const Ldl<Real>& problem, const Item* items, int count, Real* scratch) {
  using V = Vector<Real>;
  const int n = items[0].size;
  const int step = lane_rows(n);
  const auto matrix_in = [&](int lane) {
    return Matrix<Real>{scratch + lane, width<Real>, step * width<Real>};
  };
  const auto load_vector = [&](const Real* values, V* to) {
    if (values == nullptr) return void(std::fill_n(to, n, V{}));
    LaneInputs<Real>({.data = values, .columns = 1}, items).load(0, 0, n, to);
  };
  V a[largest_in_lanes];
  V c[largest_in_lanes];
  V d[largest_in_lanes];
  load_vector(problem.a, a);
  load_vector(problem.c, c);
  load_vector(problem.d, d);

  const LaneInputs<Real> b(problem.b, items);
  const Matrix<V> w{vectors(scratch), 1, step};
  V l[largest_in_lanes];
  for (int j = 0; j < n; ++j) {
    b.load(j, j, n, &w(0, j));
    b.prefetch_next(j, j, n);
    w(j, j) += c[j];
    w(n, j) = a[j];
    w(n + 1, j) = d[j];
    for (int i = 2; i <= rows_at_once; ++i) w(n + i, j) = V{};
    for (int k = 0; k < j; ++k) l[k] = -w(j, k) * w(n + 2, k);
    for (int i = j; i < n + 2; i += rows_at_once) {
      V sums[rows_at_once];
      ISOKERN_UNROLL
      for (int row = 0; row < rows_at_once; ++row) sums[row] = w(i + row, j);
      const V* earlier = &w(i, 0);
      for (int k = 0; k < j; ++k, earlier += step) {
        ISOKERN_UNROLL
        for (int row = 0; row < rows_at_once; ++row) {
          sums[row] = vector_fma(earlier[row], l[k], sums[row]);
        }
      }
      ISOKERN_UNROLL
      for (int row = 0; row < rows_at_once; ++row) w(i + row, j) = sums[row];
    }
    w(n + 2, j) = 1 / w(j, j);
  }

  for (int lane = 0; lane < count; ++lane) conclude(problem, items[lane], matrix_in(lane));
}

/// Applies to column j the columns from `first` on, for the rows from `top` on.
template <class Real>
void finish_column(const Matrix<Real>& w, int n, int top, int first, int j) {
  Real l[tile_columns] = {};
  for (int k = first; k < j; ++k) l[k - first] = -w(j, k) * w(n + 2, k);
  for (int i = top; i < n + 2; i += width<Real>) {
    Vector<Real> sum = *vectors(&w(i, j));
    for (int k = first; k < j; ++k) {
      sum = vector_fma(*vectors(&w(i, k)), broadcast(l[k - first]), sum);
    }
    *vectors(&w(i, j)) = sum;
  }
  w(n + 2, j) = 1 / w(j, j);
}

/// Vectors run down the columns, and each panel gathers the updates of all those before it.
template <class Real>
void eliminate_in_panels(const Ldl<Real>& problem, const Item& item, Real* scratch) {
  const int n = item.size;
  const Matrix<Real> w{scratch, 1, padded_rows<Real>(n + 3)};
  const Matrix<Real> l{&w(0, round_up(n, tile_columns)), 1, tile_columns};
  const Matrix<const Real> b = problem.b[item];
  for (int first = 0; first < n; first += tile_columns) {
    const int top = first / width<Real> * width<Real>;
    const int end = min(first + tile_columns, n);
    for (int j = first; j < first + tile_columns; ++j) {
      std::fill(&w(top, j), &w(0, j + 1), Real{0});
      if (j < end) load_column(problem, item, b, j, w);
      if (j + tile_columns < n)
        prefetch(&b(j + tile_columns, j + tile_columns), 0, n - j - tile_columns);
    }
    for (int k = 0; k < first; ++k) {
      const Real r = w(n + 2, k);
      Real row[tile_columns];
      for (int j = 0; j < tile_columns; ++j) row[j] = -(&w(first, k))[j] * r;
      std::copy_n(row, tile_columns, &l(0, k));
    }
    // Three vectors keep the FMA units busier than two, and still fit in the registers.
    int i = top;
    for (; i + 2 * width<Real> < n + 2; i += 3 * width<Real>) {
      update_tile<3>(&w(i, first), &w(i, 0), w.column_step, l.data, tile_columns, first);
    }
    if (i < n + 2) {
      update_tile(&w(i, first), &w(i, 0), w.column_step, l.data, tile_columns, first);
    }
    for (int j = first; j < end; ++j) finish_column(w, n, top, first, j);
  }
  conclude(problem, item, w);
}

}  // namespace

template <class Real>
std::size_t scratch_bytes(const Ldl<Real>& /*problem*/, int largest) {
  const int small = min(largest, largest_in_lanes);
  const std::size_t columns = round_up(largest, tile_columns);
  return max<std::size_t>(sizeof(Vector<Real>) * lane_rows(small) * small,
                          sizeof(Real) * columns * (padded_rows<Real>(largest + 3) + tile_columns));
}

template <class Real>
void eliminate(const Ldl<Real>& problem, const Queue& queue, std::byte* scratch) {
  auto* cells = reinterpret_cast<Real*>(scratch);
  for_each_run<Real>(
      queue, largest_in_lanes,
      [&](const Item* items, int count) { eliminate_in_lanes(problem, items, count, cells); },
      [&](const Item& item) { eliminate_in_panels(problem, item, cells); });
}

template std::size_t scratch_bytes(const Ldl<float>&, int);
template std::size_t scratch_bytes(const Ldl<double>&, int);
template void eliminate(const Ldl<float>&, const Queue&, std::byte*);
template void eliminate(const Ldl<double>&, const Queue&, std::byte*);

}  // namespace isokern::linalg::detail::host
