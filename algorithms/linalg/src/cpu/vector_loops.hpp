#pragma once

// The loops on SIMD vectors that the CPU's schedules share.

#include <algorithm>
#include <isokern/core/detail/simd.hpp>
#include <isokern/linalg/detail/step.hpp>
#include <type_traits>
#include <utility>

namespace isokern::linalg::detail::cpu {

using namespace isokern::detail::simd;

/// `magnitude` of each lane.
template <class Real>
ISOKERN_INLINE Integers<Real> magnitudes(Vector<Real> x) {
  return (bit_cast<Integers<Real>>(x) >> (8 * sizeof(Real) - 32)) & 0x7fffffff;
}

/// The largest `magnitude` in each lane of `count` vectors that are `step` apart. They are compared
/// as 32-bit words, which takes one instruction; a double's lower word is dropped at the end.
template <class Real>
ISOKERN_INLINE Integers<Real> largest_magnitudes(const Vector<Real>* x, int count,
                                                 std::ptrdiff_t step = 1) {
  using Words = Vector<std::int32_t>;
  Words largest = {};
  for (int i = 0; i < count; ++i) {
    largest = vector_max(largest, bit_cast<Words>(x[i * step]) & 0x7fffffff);
  }
  return magnitudes<Real>(bit_cast<Vector<Real>>(largest));
}

/// `from_magnitude` of each lane.
template <class Real>
ISOKERN_INLINE Vector<Real> from_magnitudes(Integers<Real> bits) {
  return bit_cast<Vector<Real>>(bits << (8 * sizeof(Real) - 32));
}

/// The block of a column-major matrix that `update_tile` holds in half of the registers.
inline constexpr int tile_vectors = 2;
inline constexpr int tile_columns = vector_bytes == 64 ? 8 : 4;

/// Distance between the columns of a working copy of at least `rows` rows. A tile may start at any
/// vector of them, and the odd number of vectors spreads a row over the cache's sets.
template <class Real>
constexpr int padded_rows(int rows) {
  return ((ceil_div(rows, width<Real>) + tile_vectors - 1) | 1) * width<Real>;
}

/// tile(i, j) = eliminated(tile(i, j), left(i, k), right(k, j)) for k from 0 to depth - 1, in that
/// order. `tile` and `left` have columns `step` apart; `right` has rows `right_step` apart. Hot
/// loops are kept out of line here: in a large caller, GCC spills their registers.
template <int Vectors = tile_vectors, class Real>
[[gnu::noinline]] void update_tile(Real* tile, Real* left, int step, const Real* right,
                                   int right_step, int depth) {
  Vector<Real> sums[tile_columns][Vectors];
  ISOKERN_UNROLL
  for (int j = 0; j < tile_columns; ++j) {
    ISOKERN_UNROLL
    for (int v = 0; v < Vectors; ++v) sums[j][v] = vectors(tile + j * step)[v];
  }
  for (int k = 0; k < depth; ++k, left += step, right += right_step) {
    ISOKERN_UNROLL
    for (int j = 0; j < tile_columns; ++j) {
      ISOKERN_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        sums[j][v] = eliminated(sums[j][v], vectors(left)[v], broadcast(right[j]));
      }
    }
  }
  ISOKERN_UNROLL
  for (int j = 0; j < tile_columns; ++j) {
    ISOKERN_UNROLL
    for (int v = 0; v < Vectors; ++v) vectors(tile + j * step)[v] = sums[j][v];
  }
}

/// Calls `together(items, count)` on runs of one size that fit a vector's lanes, or `alone(item)`
/// past `largest_in_lanes` rows. A short run repeats its last item to fill the lanes.
template <class Real, class Together, class Alone>
void for_each_run(const Queue& queue, int largest_in_lanes, const Together& together,
                  const Alone& alone) {
  for (std::int64_t position = 0; position < queue.count;) {
    Item items[width<Real>];
    items[0] = queue[position++];
    if (items[0].size > largest_in_lanes) {
      alone(items[0]);
      continue;
    }
    int count = 1;
    while (count < width<Real> && position < queue.count && queue[position].size == items[0].size) {
      items[count++] = queue[position++];
    }
    std::fill(items + count, items + width<Real>, items[count - 1]);
    together(items, count);
  }
}

}  // namespace isokern::linalg::detail::cpu
