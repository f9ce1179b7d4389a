#pragma once

// Bringing a matrix into each lane of a vector, and out again.

#include <cstring>

#include "shuffles.hpp"
#include "vector_loops.hpp"

namespace isokern::linalg::detail::cpu {

/// The matrices of a vector's lanes, which have one size and one layout. `T` is Real or const Real.
template <class T>
class LaneMatrices {
 public:
  using Real = std::remove_const_t<T>;
  using V = Vector<Real>;

  /// Lanes to spare repeat the last matrix of the `run`.
  ISOKERN_INLINE LaneMatrices(const Operand<T>& operand, const Queue& run)
      : layout_(operand[run[0]]) {
    if (run.items != nullptr || run.count < lanes) {
      find_starts(operand, run);
      return;
    }
    const std::ptrdiff_t stride = operand[run[1]].data - layout_.data;
    for (int lane = 0; lane < lanes; ++lane) starts_[lane] = layout_.data + lane * stride;
  }

  /// Fills to[begin, end) from those rows of column j, and reads no other entry.
  void load(int j, int begin, int end, V* to) const {
    load_line(offset(begin, j), layout_.row_step, end - begin, to + begin, 1);
  }

  /// Fills all of the column-major `to`, along whichever axis has no gaps.
  ISOKERN_INLINE void load_all(int n, const Matrix<V>& to) const {
    if (!has_no_gaps(n) || to.column_step != n) return load_lines(n, to);
    load_line(0, 1, n * n, to.data, 1);
    if (is_row_major()) mirror(to, n);
  }

  /// Stores the `wanted` lanes of `from`, which is column-major without gaps, and may change.
  ISOKERN_INLINE void store_all(int n, const Matrix<V>& from, Integers<Real> wanted) const {
    if (is_row_major()) mirror(from, n);
    if (!has_no_gaps(n) || n * n < short_side || !all_lanes(wanted))
      return store_lines(n, from, wanted);
    store_line(0, n * n, from.data);
  }

  /// Fetches those rows of the matrices that come next, if the batch is evenly spaced. Of row-major
  /// ones it fetches as long a row instead.
  ISOKERN_INLINE void prefetch_next(int j, int begin, int end) const {
    const std::ptrdiff_t ahead = lanes * (starts_[1] - starts_[0]) +
                                 (is_row_major() ? offset(end - 1 - j, 0) : offset(begin, j));
    for (const Real* start : starts_) prefetch(start, ahead, end - begin);
  }

  /// Fetches part k of n of these matrices, or of those that are a number of `runs` ahead.
  ISOKERN_INLINE void prefetch_part(int runs, int k, int n) const {
    if (starts_[1] - starts_[0] != n * n) return prefetch_lines(runs, k, n);
    prefetch(starts_[0], (runs * n + k) * n * lanes, n * lanes);
  }

 private:
  static constexpr int lanes = width<Real>;
  /// Of the blocks in which lines shorter than a vector are transposed.
  static constexpr int short_side = std::min(4, lanes);

  template <int Length>
  using Part = Vector<Real, Length * sizeof(Real)>;

  [[gnu::noinline]] void find_starts(const Operand<T>& operand, const Queue& run) {
    for (int lane = 0; lane < lanes; ++lane)
      starts_[lane] = operand[run[min<std::int64_t>(lane, run.count - 1)]].data;
  }

  [[nodiscard]] ISOKERN_INLINE bool is_row_major() const { return layout_.column_step == 1; }

  [[nodiscard]] ISOKERN_INLINE bool has_no_gaps(int n) const {
    return is_row_major() ? layout_.row_step == n
                          : layout_.row_step == 1 && layout_.column_step == n;
  }

  [[nodiscard]] ISOKERN_INLINE std::ptrdiff_t offset(int i, int j) const {
    return &layout_(i, j) - layout_.data;
  }

  [[gnu::noinline]] void prefetch_lines(int runs, int k, int n) const {
    const std::ptrdiff_t ahead =
        runs * lanes * (starts_[1] - starts_[0]) + (layout_.line(k) - layout_.data);
    for (const Real* start : starts_) prefetch(start, ahead, n);
  }

  ISOKERN_INLINE static void mirror(const Matrix<V>& a, int n) {
    for (int j = 0; j < n; ++j) {
      for (int i = 0; i < j; ++i) std::swap(a(i, j), a(j, i));
    }
  }

  [[gnu::noinline]] void load_lines(int n, const Matrix<V>& to) const {
    for (int k = 0; k < n; ++k) {
      if (is_row_major()) {
        load_line(offset(k, 0), 1, n, &to(k, 0), to.column_step);
      } else {
        load(k, 0, n, &to(0, k));
      }
    }
  }

  /// Each column of `from` becomes a row if the matrices are row-major, and else a column.
  [[gnu::noinline]] void store_lines(int n, const Matrix<V>& from, Integers<Real> wanted) const {
    const std::ptrdiff_t spacing = is_row_major() ? 1 : layout_.row_step;
    const bool by_blocks = spacing == 1 && n >= short_side && all_lanes(wanted);
    for (int k = 0; k < n; ++k) {
      const std::ptrdiff_t first = layout_.line(k) - layout_.data;
      if (by_blocks) store_line(first, n, &from(0, k));
      for (int lane = 0; !by_blocks && lane < lanes; ++lane) {
        if (wanted[lane] == 0) continue;
        for (int i = 0; i < n; ++i) starts_[lane][first + i * spacing] = from(i, k)[lane];
      }
    }
  }

  /// Reads `count` entries that are `spacing` apart.
  ISOKERN_INLINE void load_line(std::ptrdiff_t first, std::ptrdiff_t spacing, int count, V* to,
                                std::ptrdiff_t step) const {
    if (spacing == 1 && count >= lanes) return load_blocks<lanes>(first, count, to, step);
    if (spacing == 1 && count >= short_side) return load_blocks<short_side>(first, count, to, step);
    for (int i = 0; i < count; ++i) {
      to[i * step] = gather(first + i * spacing, std::make_integer_sequence<int, lanes>());
    }
  }

  /// Writes adjacent entries, at least `short_side` of them.
  ISOKERN_INLINE void store_line(std::ptrdiff_t first, int count, const V* from) const {
    count >= lanes ? store_blocks<lanes>(first, count, from)
                   : store_blocks<short_side>(first, count, from);
  }

  /// Reads adjacent entries, `Side` at a time. The last block may overlap the one before it.
  template <int Side>
  ISOKERN_INLINE void load_blocks(std::ptrdiff_t first, int count, V* to,
                                  std::ptrdiff_t step) const {
    for (int done = 0; done < count; done += Side) {
      const int i = min(done, count - Side);
      V block[Side];
      ISOKERN_UNROLL
      for (int s = 0; s < Side; ++s) block[s] = read<Side>(s, first + i);
      transpose(block);
      ISOKERN_UNROLL
      for (int s = 0; s < Side; ++s) to[(i + s) * step] = block[s];
    }
  }

  template <int Side>
  ISOKERN_INLINE void store_blocks(std::ptrdiff_t first, int count, const V* from) const {
    for (int done = 0; done < count; done += Side) {
      const int i = min(done, count - Side);
      V block[Side];
      ISOKERN_UNROLL
      for (int s = 0; s < Side; ++s) block[s] = from[i + s];
      transpose(block);
      ISOKERN_UNROLL
      for (int s = 0; s < Side; ++s) write<Side>(s, first + i, block[s]);
    }
  }

  /// `Side` entries of the matrix in `lane`, then of that in lane + Side, and so on to `Length`.
  template <int Side, int Length = lanes>
  [[nodiscard]] ISOKERN_INLINE Part<Length> read(int lane, std::ptrdiff_t at) const {
    if constexpr (Length == Side) {
      Part<Length> entries;
      std::memcpy(&entries, starts_[lane] + at, sizeof(entries));
      return entries;
    } else {
      constexpr int half = Length / 2;
      return lanes_of<0>(read<Side, half>(lane, at), read<Side, half>(lane + half, at),
                         std::make_integer_sequence<int, Length>());
    }
  }

  template <int Side, int Length = lanes>
  ISOKERN_INLINE void write(int lane, std::ptrdiff_t at, Part<Length> entries) const {
    if constexpr (Length == Side) {
      std::memcpy(starts_[lane] + at, &entries, sizeof(entries));
    } else {
      constexpr int half = Length / 2;
      constexpr std::make_integer_sequence<int, half> wanted;
      write<Side, half>(lane, at, lanes_of<0>(entries, entries, wanted));
      write<Side, half>(lane + half, at, lanes_of<half>(entries, entries, wanted));
    }
  }

  template <int... Lanes>
  [[nodiscard]] ISOKERN_INLINE V gather(std::ptrdiff_t at,
                                        std::integer_sequence<int, Lanes...> /*all*/) const {
    return V{starts_[Lanes][at]...};
  }

  Matrix<T> layout_;
  T* starts_[lanes];
};

}  // namespace isokern::linalg::detail::cpu
