#pragma once

// What pairs amount to, and where the amounts go. An `Amount` is std::int64_t or `Weighed`.

#include <isokern/core/detail/intrinsics.hpp>
#include <isokern/sky/detail/tree.hpp>
#include <isokern/sky/detail/wide.hpp>
#include <type_traits>

namespace isokern::sky::detail {

/// Holds 2^32 pairs of any weights.
struct Weighed {
  Int128 weight;
  std::int64_t pairs;

  ISOKERN_INLINE Weighed operator+(const Weighed& other) const {
    return {weight + other.weight, pairs + other.pairs};
  }
  ISOKERN_INLINE Weighed operator-() const { return {-weight, -pairs}; }
  ISOKERN_INLINE Weighed operator-(const Weighed& other) const { return *this + -other; }
};

template <class Amount>
inline constexpr bool is_weighed = std::is_same_v<Amount, Weighed>;

ISOKERN_INLINE std::int64_t pairs_of(std::int64_t amount) { return amount; }
ISOKERN_INLINE std::int64_t pairs_of(const Weighed& amount) { return amount.pairs; }

/// Of a number below 2^100 in size.
ISOKERN_INLINE Int128 nearest_integer(double value) {
  constexpr int low_bits = 48;
  constexpr auto step = static_cast<double>(std::int64_t{1} << low_bits);
  const auto high = static_cast<std::int64_t>(value / step);
  const auto low = static_cast<std::int64_t>(::rint(value - static_cast<double>(high) * step));
  return (Int128{high} << low_bits) + low;
}

/// Of all the pairs of two balls.
template <class Amount>
ISOKERN_INLINE Amount whole_amount(const Ball& tile, const Ball& node) {
  if constexpr (is_weighed<Amount>) {
    return {Int128{tile.weight} * node.weight, tile.size * node.size};
  } else {
    return tile.size * node.size;
  }
}

// One 64-bit addition of a point's counted weight sums its weight and counts it, for up to a tile
// of points.
inline constexpr int count_bits = 8;

ISOKERN_INLINE std::int64_t counted_weight(std::int64_t weight) {
  return (weight << count_bits) + 1;
}

/// The pairs of a point of weight `weight` with the points whose counted weights sum to
/// `counted_weights`.
ISOKERN_INLINE Weighed pairs_with(std::int64_t counted_weights, std::int64_t weight) {
  return {Int128{counted_weights >> count_bits} * weight,
          counted_weights & ((1 << count_bits) - 1)};
}

/// Adds to an integer of `Size` words, lowest first. Each word is added atomically and each carry
/// is passed on by the thread that caused it, so the sum is right once all threads are done.
template <int Size, class Word>
ISOKERN_INLINE void atomic_add_wide(Word* words, Int128 value) {
  ISOKERN_UNROLL
  for (int k = 0; k < Size; ++k) {
    const auto low = static_cast<Word>(value);
    value >>= 8 * sizeof(Word);
    if (low != 0 && static_cast<Word>(isokern::detail::atomic_add(words + k, low) + low) < low) {
      ++value;
    }
  }
}

/// The one or two rows of a `DeviceHistogram` that some pairs go to.
struct Rows {
  static constexpr int none = -1;
  int first = 0;
  int second = none;

  ISOKERN_INLINE bool operator==(const Rows& other) const {
    return first == other.first && second == other.second;
  }
};

/// A job's sums, by row and bin. Each sum of two bands has its own rows: one, or else two for each
/// patch. The first of those takes the pairs within the patch, and the second those with only one
/// point in it.
struct DeviceHistogram {
  std::int64_t* counts = nullptr;
  Wide* weights = nullptr;  ///< Null to count alone.
  int patches = 0;
  int bins = 0;

  [[nodiscard]] ISOKERN_INLINE int rows_a_band() const { return patches == 0 ? 1 : 2 * patches; }

  /// Whether all the pairs of a tile and `node` go to the same rows.
  [[nodiscard]] ISOKERN_INLINE bool takes_whole(const Ball& node) const {
    return (patches == 0 || node.patch != various) && (weights == nullptr || node.band != various);
  }

  [[nodiscard]] ISOKERN_INLINE Rows rows(const Ball& tile, const Ball& node) const {
    const int base = weights == nullptr ? 0 : (tile.band + node.band) * rows_a_band();
    if (patches == 0) return {base, Rows::none};
    if (node.patch == tile.patch) return {base + 2 * tile.patch, Rows::none};
    return {base + 2 * tile.patch + 1, base + 2 * node.patch + 1};
  }

  /// Drops a number that is not a bin.
  template <class Amount>
  ISOKERN_INLINE void add(Rows rows, int bin, const Amount& amount) const {
    if (bin < 0 || bin >= bins) return;
    ISOKERN_NO_UNROLL
    for (; rows.first != Rows::none; rows = {rows.second, Rows::none}) {
      const std::int64_t entry = std::int64_t{rows.first} * bins + bin;
      isokern::detail::atomic_add(counts + entry, pairs_of(amount));
      if constexpr (is_weighed<Amount>) {
        atomic_add_wide<Wide::size>(weights[entry].words, amount.weight);
      }
    }
  }
};

}  // namespace isokern::sky::detail
