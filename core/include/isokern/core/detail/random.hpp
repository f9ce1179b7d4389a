#pragma once

#include <cstdint>
#include <isokern/core/detail/inline.hpp>

namespace isokern::detail {

struct RandomBits {
  std::uint64_t first;
  std::uint64_t second;
};

/// The key of each round. A hot kernel takes these as an argument, to save deriving them.
struct PhiloxKeys {
  static constexpr int rounds = 10;
  std::uint32_t low[rounds];
  std::uint32_t high[rounds];

  ISOKERN_INLINE explicit PhiloxKeys(std::uint64_t seed) {
    ISOKERN_UNROLL
    for (int round = 0; round < rounds; ++round) {
      low[round] = static_cast<std::uint32_t>(seed) + 0x9E3779B9U * round;
      high[round] = static_cast<std::uint32_t>(seed >> 32) + 0xBB67AE85U * round;
    }
  }
};

/// The four 32-bit words that Philox stirs. A wider `Word`, such as a SIMD vector of 64-bit lanes,
/// holds them in its low bits, and anything above.
template <class Word>
struct PhiloxState {
  Word c0, c1, c2, c3;

  /// `product(word, factor)` has all 64 bits.
  template <class Product>
  ISOKERN_INLINE void advance(const PhiloxKeys& keys, int round, const Product& product) {
    const auto p0 = product(c0, 0xD2511F53U);
    const auto p1 = product(c2, 0xCD9E8D57U);
    c0 = static_cast<Word>(p1 >> 32) ^ c1 ^ keys.low[round];
    c1 = static_cast<Word>(p1);
    c2 = static_cast<Word>(p0 >> 32) ^ c3 ^ keys.high[round];
    c3 = static_cast<Word>(p0);
  }
};

/// Philox4x32-10 (Salmon et al., SC11) with a seed's `keys` and counter (`index`, `stream`): 128
/// bits that depend on nothing else, so any thread can draw any item's numbers.
ISOKERN_INLINE RandomBits philox(const PhiloxKeys& keys, std::uint64_t stream,
                                 std::uint64_t index) {
  using Word = std::uint32_t;
  PhiloxState<Word> state{static_cast<Word>(index), static_cast<Word>(index >> 32),
                          static_cast<Word>(stream), static_cast<Word>(stream >> 32)};
  ISOKERN_UNROLL
  for (int round = 0; round < PhiloxKeys::rounds; ++round) {
    state.advance(keys, round, [](Word word, Word factor) { return std::uint64_t{factor} * word; });
  }
  return {(std::uint64_t{state.c1} << 32) | state.c0, (std::uint64_t{state.c3} << 32) | state.c2};
}

ISOKERN_INLINE RandomBits philox(std::uint64_t seed, std::uint64_t stream, std::uint64_t index) {
  return philox(PhiloxKeys(seed), stream, index);
}

/// The midpoint of one of 2^52 equal cells of (0, 1): never 0 or 1.
ISOKERN_INLINE double to_uniform(std::uint64_t bits) {
  return (static_cast<double>(bits >> 12) + 0.5) * 0x1p-52;
}

/// Item `index`'s own uniform number in (0, 1).
ISOKERN_INLINE double uniform(std::uint64_t seed, std::uint64_t stream, std::uint64_t index) {
  return to_uniform(philox(seed, stream, index).first);
}

}  // namespace isokern::detail
