#pragma once

// The compiler's own vector types, as wide as the target allows, and the loops built on them.

#include <algorithm>
#include <isokern/linalg/detail/operand.hpp>
#include <type_traits>
#include <utility>

#ifdef __FMA__
#include <immintrin.h>
#endif

namespace isokern::linalg::detail::cpu {

#if defined(__AVX512F__)
inline constexpr int vector_bytes = 64;
#elif defined(__AVX__)
inline constexpr int vector_bytes = 32;
#else
inline constexpr int vector_bytes = 16;
#endif

template <class T>
struct VectorOf {
  using Type [[gnu::vector_size(vector_bytes)]] = T;
};
template <class T>
using Vector = typename VectorOf<T>::Type;

template <class Real>
inline constexpr int width = vector_bytes / sizeof(Real);

/// An integer as wide as Real; vectors of it are what comparisons give and selections take.
template <class Real>
using Integer = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;
template <class Real>
using Integers = Vector<Integer<Real>>;

template <class T>
ISOKERN_INLINE Vector<T> broadcast(T value) {
  return value - Vector<T>{};
}

/// The aligned vectors that start at `values`.
template <class T>
ISOKERN_INLINE Vector<T>* vectors(T* values) {
  return reinterpret_cast<Vector<T>*>(values);
}

template <class V>
ISOKERN_INLINE V vector_fma(V a, V b, V c) {
  [[maybe_unused]] constexpr bool single = sizeof(a[0]) == 4;
#if defined(__AVX512F__) && defined(__FMA__)
  if constexpr (single) {
    return _mm512_fmadd_ps(a, b, c);
  } else {
    return _mm512_fmadd_pd(a, b, c);
  }
#elif defined(__FMA__)
  if constexpr (single) {
    return _mm256_fmadd_ps(a, b, c);
  } else {
    return _mm256_fmadd_pd(a, b, c);
  }
#else
  for (std::size_t lane = 0; lane < sizeof(V) / sizeof(a[0]); ++lane) {
    c[lane] = fma(a[lane], b[lane], c[lane]);
  }
  return c;
#endif
}

template <class V>
ISOKERN_INLINE V vector_max(V a, V b) {
  return a < b ? b : a;
}

template <class V>
ISOKERN_INLINE V vector_abs(V x) {
  return vector_max(x, -x);
}

/// Starts `count` values from `base + offset` on their way to the cache. They need not exist.
template <class Real>
ISOKERN_INLINE void prefetch(const Real* base, std::ptrdiff_t offset, int count) {
  constexpr std::uintptr_t line = 64;
  const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(base) + offset * sizeof(Real);
  for (auto at = first & -line; at < first + count * sizeof(Real); at += line) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not be moved out of its array.
    __builtin_prefetch(reinterpret_cast<const void*>(at), 0, 2);
  }
}

/// Exchanges the lanes whose numbers differ in `Bit`.
template <int Bit, class V, int... Lanes>
ISOKERN_INLINE V swap_lanes(V x, std::integer_sequence<int, Lanes...> /*all*/) {
  return __builtin_shufflevector(x, x, (Lanes ^ Bit)...);
}

/// The largest lane, in every lane.
template <class V, int Bit = 1>
ISOKERN_INLINE V largest_lane(V x) {
  constexpr int lanes = sizeof(V) / sizeof(x[0]);
  if constexpr (Bit < lanes) {
    const V other = swap_lanes<Bit>(x, std::make_integer_sequence<int, lanes>());
    return largest_lane<V, 2 * Bit>(vector_max(x, other));
  }
  return x;
}

/// Whether a comparison holds in any lane.
template <class V>
ISOKERN_INLINE bool any_lane(V holds) {
  return largest_lane(-holds)[0] != 0;
}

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

/// tile(i, j) = fma(left(i, k), right(k, j), tile(i, j)) for k from 0 to depth - 1, in that order.
/// `tile` and `left` have columns `step` apart; `right` has rows `right_step` apart.
/// Hot loops are kept out of line here: in a large caller, GCC spills their registers.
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
        sums[j][v] = vector_fma(vectors(left)[v], broadcast(right[j]), sums[j][v]);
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
