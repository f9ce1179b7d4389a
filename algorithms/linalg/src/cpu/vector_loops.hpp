#pragma once

// The loops on SIMD vectors that the CPU's schedules share.

#include <algorithm>
#include <isokern/core/detail/simd.hpp>
#include <isokern/linalg/detail/pivots.hpp>
#include <isokern/linalg/detail/step.hpp>
#include <type_traits>
#include <utility>

namespace isokern::linalg::detail::cpu {

using namespace isokern::detail::simd;

using Words = Vector<std::int32_t>;

template <int N>
using Fixed = std::integral_constant<int, N>;

/// Calls `visit(Fixed<value>{})`, for a `value` from `Least` to `Most`.
template <int Most, int Least = 0, class Visit>
ISOKERN_INLINE auto with_constant(int value, const Visit& visit) {
  if constexpr (Least < Most) {
    if (value != Most) return with_constant<Most - 1, Least>(value, visit);
  }
  return visit(Fixed<Most>{});
}

/// `magnitude` of each lane.
template <class Real>
ISOKERN_INLINE Integers<Real> magnitudes(Vector<Real> x) {
  using Bits = Vector<std::make_unsigned_t<Integer<Real>>>;  // AVX2 cannot shift signed 64 bits.
  return bit_cast<Integers<Real>>(bit_cast<Bits>(x) >> (8 * sizeof(Real) - 32)) & 0x7fffffff;
}

/// The magnitudes by which candidates for a pivot are ranked. Their dropped bits are all set.
template <class Real>
ISOKERN_INLINE Integers<Real> pivot_sizes(Vector<Real> candidates) {
  return magnitudes<Real>(candidates) | ((1 << pivot_bits_dropped) - 1);
}

/// vector_max for magnitudes. They are compared as 32-bit words, which takes one instruction.
template <class Real>
ISOKERN_INLINE Integers<Real> larger_magnitudes(Integers<Real> a, Integers<Real> b) {
  return bit_cast<Integers<Real>>(vector_max(bit_cast<Words>(a), bit_cast<Words>(b)));
}

/// The largest of a vector's magnitudes, in every lane. Negative lanes are passed over.
template <class Real>
ISOKERN_INLINE Integers<Real> largest_of_lanes(Integers<Real> sizes) {
  return bit_cast<Integers<Real>>(largest_lane(bit_cast<Words>(sizes))) & 0x7fffffff;
}

/// Whether a comparison holds in every lane.
template <class Mask>
ISOKERN_INLINE bool all_lanes(Mask holds) {
  return lanes_below(bit_cast<Vector<std::uint32_t>>(holds), 1) == 0;
}

/// `holds ? a : b` in each lane, where `holds` is the result of a comparison. Asking for its sign
/// saves comparing it again.
template <class Mask, class V>
ISOKERN_INLINE V select(Mask holds, V a, V b) {
  return holds < 0 ? a : b;
}

/// The largest `magnitude` in each lane. A double's lower word is dropped only at the end.
template <class Real>
class LargestMagnitudes {
 public:
  ISOKERN_INLINE void add(Vector<Real> x) {
    words_ = vector_max(words_, bit_cast<Words>(x) & 0x7fffffff);
  }
  [[nodiscard]] ISOKERN_INLINE Integers<Real> found() const {
    return magnitudes<Real>(bit_cast<Vector<Real>>(words_));
  }

 private:
  Words words_ = {};
};

/// The same for `count` vectors that are `step` apart.
template <class Real>
ISOKERN_INLINE Integers<Real> largest_magnitudes(const Vector<Real>* x, int count,
                                                 std::ptrdiff_t step = 1) {
  LargestMagnitudes<Real> largest;
#pragma GCC unroll 4
  for (int i = 0; i < count; ++i) largest.add(x[i * step]);
  return largest.found();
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

/// Calls `together(run)` on the parts of `queue` that have one size and fit a vector's lanes, or
/// `alone(item)` past `largest_in_lanes` rows.
template <class Real, class Together, class Alone>
void for_each_run(const Queue& queue, int largest_in_lanes, const Together& together,
                  const Alone& alone) {
  for (std::int64_t position = 0; position < queue.count;) {
    const int n = queue[position].size;
    if (n > largest_in_lanes) {
      alone(queue[position++]);
      continue;
    }
    std::int64_t count = min<std::int64_t>(width<Real>, queue.count - position);
    while (queue[position + count - 1].size != n) --count;  // The queue is sorted by size.
    together(Queue{queue.items, queue.first + position, count, n});
    position += count;
  }
}

}  // namespace isokern::linalg::detail::cpu
