#pragma once

// Moving numbers between the lanes of SIMD vectors.

#include <isokern/core/detail/inline.hpp>
#include <utility>

namespace isokern::linalg::detail::cpu {

/// Of two rows whose numbers differ in `Bit`, exchanges the entries whose columns differ likewise.
template <int Bit, class V, int... Lanes>
ISOKERN_INLINE void swap_blocks(V& a, V& b, std::integer_sequence<int, Lanes...> /*all*/) {
  constexpr int of_b = sizeof...(Lanes);
  const V upper = __builtin_shufflevector(a, b, (Lanes & Bit ? of_b + Lanes - Bit : Lanes)...);
  b = __builtin_shufflevector(a, b, (Lanes & Bit ? of_b + Lanes : Lanes + Bit)...);
  a = upper;
}

/// Transposes each of the square blocks that lie side by side in `rows`.
template <int Bit = 1, class V, int Rows>
ISOKERN_INLINE void transpose(V (&rows)[Rows]) {
  if constexpr (Bit < Rows) {
    constexpr int lanes = sizeof(V) / sizeof(rows[0][0]);
    ISOKERN_UNROLL
    for (int row = 0; row < Rows; ++row) {
      if ((row & Bit) != 0) continue;
      swap_blocks<Bit>(rows[row], rows[row + Bit], std::make_integer_sequence<int, lanes>());
    }
    transpose<2 * Bit>(rows);
  }
}

/// Lanes [First, First + sizeof...(Lanes)) of `low` followed by `high`.
template <int First, class V, int... Lanes>
ISOKERN_INLINE auto lanes_of(V low, V high, std::integer_sequence<int, Lanes...> /*wanted*/) {
  return __builtin_shufflevector(low, high, (First + Lanes)...);
}

/// The lanes of `low` below `Middle`, and those of `high` from there on.
template <int Middle, class V, int... Lanes>
ISOKERN_INLINE V joined_at(V low, V high, std::integer_sequence<int, Lanes...> /*all*/) {
  constexpr int of_high = sizeof...(Lanes);
  return __builtin_shufflevector(low, high, (Lanes < Middle ? Lanes : of_high + Lanes)...);
}

}  // namespace isokern::linalg::detail::cpu
