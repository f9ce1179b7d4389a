#include "lane_matrices.hpp"
#include "schedule.hpp"
#include "symmetry_check.hpp"
#include "vector_loops.hpp"

namespace isokern::linalg::detail::cpu::ISOKERN_SIMD_LEVEL {
namespace {

constexpr int largest_in_lanes = 32;
constexpr int rows_at_once = 4;

/// The riding rows and r, and room for the last block of rows to overrun. Odd, as in padded_rows.
constexpr int lane_rows(int n) { return (n + riding_rows - 1 + rows_at_once) | 1; }

/// Copies column j from the diagonal down, with its entries of a and d. `w` is column-major.
template <class Real>
ISOKERN_INLINE void load_column(const Ldl<Real>& problem, const Item& item,
                                const Matrix<const Real>& b, int j, const Matrix<Real>& w) {
  const int n = item.size;
  w(j, j) = problem.input(item, b, j, j);
  const Real* from = &b(j, j);
  Real* to = &w(j, j);
  for (std::ptrdiff_t i = 1; i < n - j; ++i) to[i] = from[i * b.row_step];
  w(n + row_of_a, j) = problem.input(item, b, n + row_of_a, j);
  w(n + row_of_d, j) = problem.input(item, b, n + row_of_d, j);
}

/// `probe_size` of each lane.
template <class Real>
ISOKERN_INLINE Vector<Real> probe_sizes(Vector<Real> diagonal) {
  const auto of_one = static_cast<Integer<Real>>(magnitude(Real{1}));
  return from_magnitudes<Real>((magnitudes<Real>(diagonal) >> 1) + (of_one >> 1));
}

/// One matrix to a lane. Each column gathers the updates of all those before it.
template <class Real>
void eliminate_in_lanes(const Ldl<Real>& problem, const Queue& run, Real* scratch) {
  using V = Vector<Real>;
  const int n = run.largest;
  const int step = lane_rows(n);
  const auto matrix_in = [&](int lane) {
    return Matrix<Real>{scratch + lane, width<Real>, step * width<Real>};
  };
  const auto load_vector = [&](const OptionalVectors<Real>& values, V* to) {
    if (values.data == nullptr) return void(std::fill_n(to, n, V{}));
    LaneMatrices<const Real>(
        {.data = values.data, .stride = values.stride, .columns = 1, .spacing = values.step}, run)
        .load(0, 0, n, to);
  };
  V a[largest_in_lanes];
  V c[largest_in_lanes];
  V d[largest_in_lanes];
  load_vector(problem.a, a);
  load_vector(problem.c, c);
  load_vector(problem.d, d);

  const LaneMatrices<const Real> b(problem.b, run);
  const Matrix<V> w{vectors(scratch), 1, step};
  Integers<Real> differ = {};
  if (problem.checks_symmetry) {
    b.load_all(n, w);
    differ = lanes_that_differ<Real>(w, n);
  }
  Integers<Real> usable = broadcast(Integer<Real>{-1});
  V l[largest_in_lanes];
  for (int j = 0; j < n; ++j) {
    if (!problem.checks_symmetry) b.load(j, j, n, &w(0, j));
    b.prefetch_next(j, problem.checks_symmetry ? 0 : j, n);
    w(j, j) += c[j];
    const V probe_size = probe_sizes<Real>(w(j, j));
    w(n + row_of_a, j) = a[j];
    w(n + row_of_d, j) = d[j];
    for (int i = 0; i < rows_at_once; ++i) w(n + row_of_probe + i, j) = V{};
    for (int k = 0; k < j; ++k) l[k] = multiplier_of(w(j, k), w(n + row_of_r, k));
    for (int i = j; i < n + riding_rows; i += rows_at_once) {
      V sums[rows_at_once];
      ISOKERN_UNROLL
      for (int row = 0; row < rows_at_once; ++row) sums[row] = w(i + row, j);
      const V* earlier = &w(i, 0);
      for (int k = 0; k < j; ++k, earlier += step) {
        ISOKERN_UNROLL
        for (int row = 0; row < rows_at_once; ++row) {
          sums[row] = eliminated(sums[row], l[k], earlier[row]);
        }
      }
      ISOKERN_UNROLL
      for (int row = 0; row < rows_at_once; ++row) w(i + row, j) = sums[row];
    }
    w(n + row_of_probe, j) +=
        w(n + row_of_probe, j) < 0 ? -probe_size : probe_size;  // As probe_entry.
    w(n + row_of_r, j) = 1 / w(j, j);
    usable &= is_usable_pivot<Real>(w(j, j));
  }

  V e = {};
  for (int lane = 0; lane < run.count; ++lane) e[lane] = entry_or_zero(problem.e, run[lane].index);
  const Corner<V> corner = find_corner(w, n, e);
  for (int lane = 0; lane < run.count; ++lane) {
    const Item item = run[lane];
    const Asymmetry asymmetry =
        differ[lane] != 0 ? asymmetry_of(problem.b[item], problem.c[item], n) : Asymmetry{};
    Status verdict = asymmetry.status<Real>();
    if (usable[lane] == 0) verdict = check_pivots(matrix_in(lane), n, verdict);
    problem.report(item, verdict, asymmetry, {corner.a[lane], corner.d[lane], corner.probe[lane]});
    problem.store_factors(item, matrix_in(lane), verdict);
  }
}

/// Applies to column j the columns from `first` on, for the rows from `top` on.
template <class Real>
void finish_column(const Matrix<Real>& w, int n, int top, int first, int j, Real probe_size) {
  Real l[tile_columns] = {};
  for (int k = first; k < j; ++k) l[k - first] = multiplier_of(w(j, k), w(n + row_of_r, k));
  for (int i = top; i < n + riding_rows; i += width<Real>) {
    Vector<Real> sum = *vectors(&w(i, j));
    for (int k = first; k < j; ++k) {
      sum = eliminated(sum, broadcast(l[k - first]), *vectors(&w(i, k)));
    }
    *vectors(&w(i, j)) = sum;
  }
  w(n + row_of_probe, j) = probe_entry(w(n + row_of_probe, j), probe_size);
  w(n + row_of_r, j) = 1 / w(j, j);
}

/// Vectors run down the columns, and each panel gathers the updates of all those before it.
template <class Real>
void eliminate_in_panels(const Ldl<Real>& problem, const Item& item, Real* scratch) {
  const int n = item.size;
  const Matrix<Real> w{scratch, 1, padded_rows<Real>(n + row_of_r + 1)};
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
    Real sizes[tile_columns];
    for (int j = first; j < end; ++j) sizes[j - first] = probe_size(w(j, j));
    for (int k = 0; k < first; ++k) {
      const Real r = w(n + row_of_r, k);
      Real row[tile_columns];
      for (int j = 0; j < tile_columns; ++j) row[j] = multiplier_of((&w(first, k))[j], r);
      std::copy_n(row, tile_columns, &l(0, k));
    }
    // Three vectors keep the FMA units busier than two, and still fit in the registers.
    int i = top;
    for (; i + 2 * width<Real> < n + riding_rows; i += 3 * width<Real>) {
      update_tile<3>(&w(i, first), &w(i, 0), w.column_step, l.data, tile_columns, first);
    }
    if (i < n + riding_rows) {
      update_tile(&w(i, first), &w(i, 0), w.column_step, l.data, tile_columns, first);
    }
    for (int j = first; j < end; ++j) finish_column(w, n, top, first, j, sizes[j - first]);
  }
  const Asymmetry asymmetry =
      problem.checks_symmetry ? asymmetry_by_blocks(b, problem.c[item], n) : Asymmetry{};
  const Status verdict = check_pivots(w, n, asymmetry.status<Real>());
  problem.report(item, verdict, asymmetry, find_corner(w, n, entry_or_zero(problem.e, item.index)));
  problem.store_factors(item, w, verdict);
}

}  // namespace

template <class Real>
std::size_t scratch_bytes(const Ldl<Real>& /*problem*/, int largest) {
  const int small = min(largest, largest_in_lanes);
  const std::size_t columns = round_up(largest, tile_columns);
  return max<std::size_t>(
      sizeof(Vector<Real>) * lane_rows(small) * small,
      sizeof(Real) * columns * (padded_rows<Real>(largest + row_of_r + 1) + tile_columns));
}

template <class Real>
void eliminate(const Ldl<Real>& problem, const Queue& queue, std::byte* scratch) {
  auto* cells = reinterpret_cast<Real*>(scratch);
  for_each_run<Real>(
      queue, largest_in_lanes, [&](const Queue& run) { eliminate_in_lanes(problem, run, cells); },
      [&](const Item& item) { eliminate_in_panels(problem, item, cells); });
}

template std::size_t scratch_bytes(const Ldl<float>&, int);
template std::size_t scratch_bytes(const Ldl<double>&, int);
template void eliminate(const Ldl<float>&, const Queue&, std::byte*);
template void eliminate(const Ldl<double>&, const Queue&, std::byte*);

}  // namespace isokern::linalg::detail::cpu::ISOKERN_SIMD_LEVEL
