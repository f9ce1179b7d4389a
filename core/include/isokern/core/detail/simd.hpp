#pragma once

// The compiler's own vector types, as wide as the target allows, and every SIMD intrinsic of the
// project, each beside its portable meaning. Only SIMD_SOURCES include this: nvcc never sees them,
// and they are compiled once for each level of simd_level.hpp.

#include <array>
#include <cmath>
#include <cstdint>
#include <isokern/core/detail/math.hpp>
#include <type_traits>
#include <utility>

#if defined(__AVX512DQ__)
#define ISOKERN_VECTOR_BYTES 64
#elif defined(__AVX2__) && defined(__FMA__)
#define ISOKERN_VECTOR_BYTES 32
#else
#define ISOKERN_VECTOR_BYTES 16
#endif

#if ISOKERN_VECTOR_BYTES > 16
#include <immintrin.h>
#endif

namespace isokern::detail {

template <SimdVector V>
ISOKERN_INLINE V fma(V a, V b, V c) {
  [[maybe_unused]] constexpr bool single = sizeof(a[0]) == 4;
#if ISOKERN_VECTOR_BYTES == 64
  if constexpr (single) {
    return _mm512_fmadd_ps(a, b, c);
  } else {
    return _mm512_fmadd_pd(a, b, c);
  }
#elif ISOKERN_VECTOR_BYTES == 32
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

namespace simd {

inline constexpr int vector_bytes = ISOKERN_VECTOR_BYTES;

template <class T, int Bytes>
struct VectorOf {
  using Type [[gnu::vector_size(Bytes)]] = T;
};
template <class T, int Bytes = vector_bytes>
using Vector = typename VectorOf<T, Bytes>::Type;

template <class T>
inline constexpr int width = vector_bytes / sizeof(T);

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

/// A bit for each lane that is below `limit`.
inline std::uint32_t lanes_below(Vector<std::uint32_t> words, std::uint32_t limit) {
#if ISOKERN_VECTOR_BYTES == 64
  return _mm512_cmplt_epu32_mask(__m512i(words), __m512i(Vector<std::uint32_t>{} + limit));
#elif ISOKERN_VECTOR_BYTES == 32
  return _mm256_movemask_ps(__m256(words < limit));
#else
  std::uint32_t lanes = 0;
  for (int k = 0; k < width<std::uint32_t>; ++k) lanes |= words[k] < limit ? 1U << k : 0;
  return lanes;
#endif
}

/// Adds 1 to each lane of `tally` where `bytes` holds `value`.
inline void count_equal(Vector<std::uint8_t> bytes, std::uint8_t value,
                        Vector<std::uint8_t>& tally) {
#if ISOKERN_VECTOR_BYTES == 64
  tally = bytes == value ? tally + 1 : tally;
#else
  tally -= Vector<std::uint8_t>(bytes == value);
#endif
}

inline Vector<float> vector_sqrt(Vector<float> x) {
#if ISOKERN_VECTOR_BYTES == 64
  return _mm512_maskz_sqrt_ps(0xffff, x);
#elif ISOKERN_VECTOR_BYTES == 32
  return _mm256_sqrt_ps(x);
#else
  for (int k = 0; k < width<float>; ++k) x[k] = std::sqrt(x[k]);
  return x;
#endif
}

/// 1 / sqrt(x) within 2^-22, relatively, for a normal x above 0.
inline Vector<float> vector_reciprocal_sqrt(Vector<float> x) {
#if ISOKERN_VECTOR_BYTES == 64
  // One of Newton's steps from 14 bits.
  const Vector<float> guess = _mm512_maskz_rsqrt14_ps(0xffff, x);
  return fma(guess * 0.5F, fma(-(x * guess), guess, broadcast(1.0F)), guess);
#elif ISOKERN_VECTOR_BYTES == 32
  // From 11 bits, the series needs its second order too.
  const Vector<float> guess = _mm256_rsqrt_ps(x);
  const Vector<float> miss = fma(-(x * guess), guess, broadcast(1.0F));
  return fma(guess * miss, fma(miss, broadcast(0.375F), broadcast(0.5F)), guess);
#else
  return 1 / vector_sqrt(x);
#endif
}

#if ISOKERN_VECTOR_BYTES == 32
/// The numbers of the lanes in each set of them, a byte each. Not inline, so that no level exports
/// it.
constexpr auto lanes_of_set = [] {
  std::array<std::int64_t, 256> table{};
  for (int set = 0; set < 256; ++set) {
    for (int lane = 7; lane >= 0; --lane) {
      if ((set >> lane & 1) != 0) table[set] = table[set] << 8 | lane;
    }
  }
  return table;
}();
#endif

/// Moves the lanes that have a bit in `lanes` to the front, in their order. The rest are unset.
inline Vector<std::uint32_t> compressed(Vector<std::uint32_t> words, std::uint32_t lanes) {
#if ISOKERN_VECTOR_BYTES == 64
  return Vector<std::uint32_t>(
      _mm512_mask_compress_epi32(__m512i(words), static_cast<__mmask16>(lanes), __m512i(words)));
#elif ISOKERN_VECTOR_BYTES == 32
  return Vector<std::uint32_t>(_mm256_permutevar8x32_epi32(
      __m256i(words), _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(lanes_of_set[lanes]))));
#else
  Vector<std::uint32_t> front = words;
  std::uint32_t next = 0;
  for (int k = 0; k < width<std::uint32_t>; ++k) {
    front[next] = words[k];
    next += lanes >> k & 1;
  }
  return front;
#endif
}

/// The bits of the lesser of `size`, a float's bits, and |value|.
inline Vector<std::uint32_t> least_size(Vector<std::uint32_t> size, Vector<float> value) {
#if ISOKERN_VECTOR_BYTES == 64
  constexpr int least_magnitude_without_sign = 0b1010;
  return Vector<std::uint32_t>(_mm512_range_ps(__m512(size), value, least_magnitude_without_sign));
#else
  const auto bits = Vector<std::uint32_t>(value) & 0x7fffffff;
  return size < bits ? size : bits;
#endif
}

}  // namespace simd
}  // namespace isokern::detail
