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

  /// The start of column k, or of row k if rows have no gaps.
  [[nodiscard]] ISOKERN_INLINE T* line(int k) const {
    return data + k * (column_step == 1 ? row_step : column_step);
  }

  [[nodiscard]] ISOKERN_INLINE Matrix transposed() const { return {data, column_step, row_step}; }
  [[nodiscard]] ISOKERN_INLINE Matrix<const T> read_only() const {
    return {data, row_step, column_step};
  }
};

/// As a stride: each matrix or vector follows the one before it.
inline constexpr std::int64_t no_gaps = -1;

template <class T>
struct Operand {
  static constexpr int square = -1;

  T* data = nullptr;
  std::int64_t stride = no_gaps;  ///< From one matrix to the next.
  int leading = 0;                ///< From one line to the next; 0 if they are not padded.
  int columns = square;
  bool row_major = false;  ///< Whether a line is a row.
  int spacing = 1;         ///< From one entry of a line to the next.

  /// For an address within a matrix, from which several entries are reached.
  template <class Entry>
  ISOKERN_INLINE static Entry* base(Entry* address) {
    return as_base(address);
  }

  [[nodiscard]] ISOKERN_INLINE bool is_square() const { return columns == square; }

  ISOKERN_INLINE Matrix<T> operator[](const Item& item) const {
    const std::int64_t packed = is_square() ? item.entries_before : item.rows_before * columns;
    T* const start = data + (stride != no_gaps ? item.index * stride : packed);
    const int line = row_major && !is_square() ? columns : item.size;
    const int step = leading != 0 ? leading : line;
    return {as_base(start), row_major ? step : spacing, row_major ? spacing : step};
  }

  [[nodiscard]] Operand<const T> read_only() const {
    return {data, stride, leading, columns, row_major, spacing};
  }
};

template <class Real>
ISOKERN_INLINE Real entry_or_zero(const Real* vector, std::int64_t i) {
  return vector != nullptr ? vector[i] : Real{0};
}

/// All zeros if `data` is null.
template <class Real>
struct OptionalVector {
  const Real* data = nullptr;
  int step = 1;

  ISOKERN_INLINE Real operator[](int i) const { return data != nullptr ? data[i * step] : Real{0}; }
};

/// One for each matrix of a batch.
template <class Real>
struct OptionalVectors {
  const Real* data = nullptr;
  std::int64_t stride = no_gaps;
  int step = 1;

  ISOKERN_INLINE OptionalVector<Real> operator[](const Item& item) const {
    // A branch here would cost the largest kernels their last registers.
    const std::int64_t offset = stride != no_gaps ? item.index * stride : item.rows_before;
    return {data + offset * (data != nullptr), step};
  }
};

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
