#pragma once

// Rows that a thread keeps in registers, and the lines in scratch whose multiples it adds to them.

#include <isokern/core/detail/bits.hpp>

namespace isokern::detail {

/// Values in scratch that move 16 bytes at a time.
template <class Real, int Size>
struct Line {
  static constexpr int per_word = 16 / sizeof(Real);
  static_assert(Size % per_word == 0);
  struct alignas(16) Word {
    Real values[per_word];
  };
  Word words[Size / per_word];

  ISOKERN_INLINE Real& operator[](unsigned i) { return words[i / per_word].values[i % per_word]; }

  /// Takes the first `count` values. Zeros follow them, if `count` has only ever fallen by one from
  /// Size or more.
  ISOKERN_INLINE void assign(const Real (&values)[Size], int count = Size) {
    ISOKERN_UNROLL
    for (int w = 0; w < Size / per_word; ++w) {
      if (w * per_word >= count) break;
      Word word;
      ISOKERN_UNROLL
      for (int i = 0; i < per_word; ++i) word.values[i] = values[w * per_word + i];
      words[w] = word;
    }
    if (count < 0 || count >= Size) return;
    ISOKERN_UNROLL
    for (int i = 0; i < per_word; ++i) (*this)[min(count + i, Size - 1)] = 0;
  }

  /// Takes the words that hold the first `Count` values, and leaves the rest.
  template <int Count>
  ISOKERN_INLINE void assign_first(const Real (&values)[Size]) {
    constexpr int wanted = ceil_div(Count, per_word);
    ISOKERN_UNROLL
    for (int w = 0; w < wanted; ++w) {
      Word word;
      ISOKERN_UNROLL
      for (int i = 0; i < per_word; ++i) word.values[i] = values[w * per_word + i];
      words[w] = word;
    }
  }

  /// Calls `visit(i, value)` for each value in turn.
  template <class Visit>
  ISOKERN_INLINE void for_each(const Visit& visit) const {
    ISOKERN_UNROLL
    for (int w = 0; w < Size / per_word; ++w) {
      const Word word = words[w];
      ISOKERN_UNROLL
      for (int i = 0; i < per_word; ++i) visit(w * per_word + i, word.values[i]);
    }
  }
};

/// Calls `step.template operator()<Live>(k)` for each k below `steps`, which is at most `Size`.
/// Each step moves a row of `Size` entries one place down, so that the loop need not be unrolled
/// for the row to stay in registers. `Live` is at least Size - k, and falls in a few stages.
template <int Size, int Live = Size, class Step>
ISOKERN_INLINE void for_each_shift(int steps, const Step& step) {
  constexpr int stage = Size > 8 ? 8 : max(Size / 2, 1);
  ISOKERN_NO_UNROLL
  for (int k = Size - Live; k < min(steps, Size - Live + stage); ++k) {
    step.template operator()<Live>(k);
  }
  if constexpr (Live > stage) for_each_shift<Size, Live - stage>(steps, step);
}

}  // namespace isokern::detail
