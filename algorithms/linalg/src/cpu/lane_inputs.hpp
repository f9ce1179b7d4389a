#pragma once

// Bringing a matrix into each lane of a vector.

#include <cstring>

#include "vector_loops.hpp"

namespace isokern::linalg::detail::cpu {

/// Of two rows whose numbers differ in `Bit`, exchanges the entries whose columns differ likewise.
template <int Bit, class V, int... Lanes>
ISOKERN_INLINE void swap_blocks(V& a, V& b, std::integer_sequence<int, Lanes...> /*all*/) {
  constexpr int of_b = sizeof...(Lanes);
  const V upper = __builtin_shufflevector(a, b, (Lanes & Bit ? of_b + Lanes - Bit : Lanes)...);
  b = __builtin_shufflevector(a, b, (Lanes & Bit ? of_b + Lanes : Lanes + Bit)...);
  a = upper;
}

template <int Bit = 1, class V, int Lanes>
ISOKERN_INLINE void transpose(V (&rows)[Lanes]) {
  if constexpr (Bit < Lanes) {
    ISOKERN_UNROLL
    for (int row = 0; row < Lanes; ++row) {
      if ((row & Bit) != 0) continue;
      swap_blocks<Bit>(rows[row], rows[row + Bit], std::make_integer_sequence<int, Lanes>());
    }
    transpose<2 * Bit>(rows);
  }
}

/// The matrices of a vector's lanes, which have one size and one layout.
template <class Real>
class LaneInputs {
 public:
  LaneInputs(const Operand<const Real>& operand, const Item* items) : layout_(operand[items[0]]) {
    for (int lane = 0; lane < lanes; ++lane) starts_[lane] = operand[items[lane]].data;
  }

  /// Fills to[begin, end) from those rows of column j, and reads no other entry.
  void load(int j, int begin, int end, Vector<Real>* to) const {
    if (layout_.row_step == 1 && end - begin >= lanes) {
      for (int i = begin; i < end; i += lanes) {
        const int top = min(i, end - lanes);
        load_block(offset(top, j), to + top, 1);
      }
      return;
    }
    for (int i = begin; i < end; ++i) to[i] = entry(i, j);
  }

  /// Fills all of `to`, along whichever axis has no gaps.
  void load_all(int n, const Matrix<Vector<Real>>& to) const {
    for (int k = 0; k < n; ++k) {
      if (!is_row_major() || n < lanes) {
        load(k, 0, n, &to(0, k));
        continue;
      }
      for (int j = 0; j < n; j += lanes) {
        const int left = min(j, n - lanes);
        load_block(offset(k, left), &to(k, left), to.column_step);
      }
    }
  }

  [[nodiscard]] ISOKERN_INLINE Vector<Real> entry(int i, int j) const {
    return gather(offset(i, j), std::make_integer_sequence<int, lanes>());
  }

  /// Fetches those rows of the matrices that come next, if the batch is evenly spaced. Of row-major
  /// ones it fetches as long a row instead.
  ISOKERN_INLINE void prefetch_next(int j, int begin, int end) const {
    const std::ptrdiff_t ahead = lanes * (starts_[1] - starts_[0]) +
                                 (is_row_major() ? offset(end - 1 - j, 0) : offset(begin, j));
    for (const Real* start : starts_) prefetch(start, ahead, end - begin);
  }

 private:
  static constexpr int lanes = width<Real>;

  [[nodiscard]] ISOKERN_INLINE bool is_row_major() const { return layout_.column_step == 1; }

  [[nodiscard]] ISOKERN_INLINE std::ptrdiff_t offset(int i, int j) const {
    return &layout_(i, j) - layout_.data;
  }

  template <int... Lanes>
  [[nodiscard]] ISOKERN_INLINE Vector<Real> gather(
      std::ptrdiff_t at, std::integer_sequence<int, Lanes...> /*all*/) const {
    return Vector<Real>{starts_[Lanes][at]...};
  }

  ISOKERN_INLINE void load_block(std::ptrdiff_t from, Vector<Real>* to, std::ptrdiff_t step) const {
    Vector<Real> block[lanes];
    ISOKERN_UNROLL
    for (int lane = 0; lane < lanes; ++lane) {
      std::memcpy(block + lane, starts_[lane] + from, sizeof(block[0]));
    }
    transpose(block);
    ISOKERN_UNROLL
    for (int row = 0; row < lanes; ++row) to[row * step] = block[row];
  }

  Matrix<const Real> layout_;
  const Real* starts_[lanes];
};

}  // namespace isokern::linalg::detail::cpu
