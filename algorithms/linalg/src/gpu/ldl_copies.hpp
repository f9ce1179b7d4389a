#pragma once

// The working copies on which ldl_panels.hpp eliminates, and the way into them.

#include "tiling.hpp"

namespace isokern::linalg::detail {

/// The matrices of a queue while their columns from `start` on are being finished, `Block` of them
/// at a time. The last block also takes in the riding rows, and has up to `Capacity` rows.
template <class Real, int Block, int Capacity>
struct LdlCopies {
  static constexpr int block = Block;
  static constexpr int capacity = Capacity;

  struct Copy {
    Item item;
    Matrix<Real> w;  ///< With its riding rows and r.
    /// Those of the block's diagonal part, with the sizes of the probe on the diagonal.
    Matrix<Real> multipliers;
  };

  Queue queue;
  Ldl<Real> problem;
  Real* values;
  bool use_tensor_cores;
  int start = 0;

  ISOKERN_INLINE static int last_start(int n) {
    return round_up(max(n + riding_rows - Capacity, 0), Block);
  }
  ISOKERN_INLINE static int rows_for(int n) { return round_up(n + row_of_r + 1, line_alignment); }
  ISOKERN_INLINE static std::int64_t values_each(int n) {
    return std::int64_t{rows_for(n)} * n + (last_start(n) > 0 ? Block * Block : 0);
  }

  ISOKERN_INLINE Copy operator[](std::int64_t position) const {
    const int rows = rows_for(queue.largest);
    Real* const w = values + position * values_each(queue.largest);
    return {queue[position], {as_base(w), 1, rows}, {as_base(w + rows * queue.largest), 1, Block}};
  }

  /// The first `columns` entries of a row; the rest are zeros.
  struct Row {
    const Real* entries;
    int step;
    int columns;

    /// Its entries from column `left` on, as a function.
    [[nodiscard]] ISOKERN_INLINE auto from(int left) const {
      return [first = as_base(entries + left * step), gap = step, count = columns - left](int j) {
        return j < count ? first[j * gap] : Real{0};
      };
    }
  };

  /// Row i as it was before the block, but for the `addend` to its diagonal entry.
  [[nodiscard]] ISOKERN_INLINE Row row(const Copy& copy, int i) const {
    const int n = copy.item.size;
    const int columns = i < n + riding_rows ? min(i + 1, n) : 0;
    if (start > 0) return {&copy.w(min(i, n + row_of_probe), 0), copy.w.column_step, columns};
    const Matrix<const Real> b = problem.b[copy.item];
    const OptionalVector<Real> vector = (i == n + row_of_a ? problem.a : problem.d)[copy.item];
    if (i < n) return {&b(i, 0), b.column_step, columns};
    if (i <= n + row_of_d && vector.data != nullptr) return {vector.data, vector.step, columns};
    return {b.data, 0, 0};
  }

  [[nodiscard]] ISOKERN_INLINE Real addend(const Copy& copy, int i) const {
    return start == 0 && i < copy.item.size ? problem.c[copy.item][i] : Real{0};
  }

  /// The tile at (top, left) as it was before the block. Its first row and column must exist.
  template <class Tile>
  ISOKERN_INLINE void load(const Copy& copy, int top, int left, Tile& tile) const {
    const int n = copy.item.size;
    if (start > 0) {
      const TermLines<Real> columns = columns_of(copy.w, top, n + riding_rows - 1);
      return tile.for_each_pair([&](int i, int j, Neighbours<Real>& pair) {
        pair = columns.load(min(left + j, n - 1), i);
      });
    }
    tile.fill_by_rows([&](int i) { return row(copy, top + i).from(left); });
    if (top == left) tile.add_to_diagonal([&](int i) { return addend(copy, top + i); });
  }
};

}  // namespace isokern::linalg::detail
