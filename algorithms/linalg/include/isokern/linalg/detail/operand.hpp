#pragma once

// Where a batch's matrices are, in a form that every schedule can read. No Kokkos here.

#include <cstdint>
#include <isokern/core/detail/intrinsics.hpp>
#include <isokern/core/detail/math.hpp>
#include <isokern/linalg/detail/queue.hpp>
#include <isokern/linalg/types.hpp>

namespace isokern::linalg::detail {

using namespace isokern::detail;

template <class T>
struct Matrix {
  T* data;
  int row_step;
  int column_step;

  ISOKERN_INLINE T& operator()(int i, int j) const { return data[i * row_step + j * column_step]; }

  /// Entry (i, j), taken from the lower triangle if `symmetric`.
  [[nodiscard]] ISOKERN_INLINE T& at(int i, int j, bool symmetric) const {
    return symmetric && i < j ? (*this)(j, i) : (*this)(i, j);
  }

  [[nodiscard]] ISOKERN_INLINE Matrix transposed() const { return {data, column_step, row_step}; }
  [[nodiscard]] ISOKERN_INLINE Matrix<const T> read_only() const {
    return {data, row_step, column_step};
  }
};

template <class T>
struct Operand {
  static constexpr int square = -1;

  T* data = nullptr;
  std::int64_t stride = 0;  ///< 0 if packed.
  int leading = 0;          ///< 0 if not padded.
  int columns = square;
  bool row_major = false;

  [[nodiscard]] ISOKERN_INLINE bool is_square() const { return columns == square; }

  ISOKERN_INLINE Matrix<T> operator[](const Item& item) const {
    const std::int64_t packed = is_square() ? item.entries_before : item.rows_before * columns;
    T* const start = data + (stride != 0 ? item.index * stride : packed);
    const int line = row_major && !is_square() ? columns : item.size;
    const int step = leading != 0 ? leading : line;
    return {as_base(start), row_major ? step : 1, row_major ? 1 : step};
  }
};

template <class Real>
ISOKERN_INLINE Real entry_or_zero(const Real* vector, std::int64_t i) {
  return vector != nullptr ? vector[i] : Real{0};
}

/// One of `count` threads that share a loop.
struct LoopSlice {
  int rank = 0;
  int count = 1;
};

template <class Real>
ISOKERN_INLINE void fill_nan(const Matrix<Real>& matrix, int n, LoopSlice slice = {}) {
  ISOKERN_NO_UNROLL
  for (int j = 0; j < n; ++j) {
    ISOKERN_NO_UNROLL
    for (int i = slice.rank; i < n; i += slice.count) matrix(i, j) = canonical_nan<Real>();
  }
}

template <class Integer>
ISOKERN_INLINE constexpr Integer round_up(Integer value, int multiple) {
  return ceil_div(value, multiple) * multiple;
}

}  // namespace isokern::linalg::detail
