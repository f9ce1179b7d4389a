#pragma once

#include <cstdint>
#include <isokern/core/detail/bits.hpp>
#include <isokern/pixel/types.hpp>

namespace isokern::pixel::detail {

/// No index: all are below `max_batch_size`.
inline constexpr std::uint32_t none = 0xffffffff;

struct Range {
  int begin;
  int end;

  [[nodiscard]] ISOKERN_INLINE int size() const { return end - begin; }
};

/// The first index of `range` for which `before` is false; it must be true for a prefix only.
template <class Predicate>
ISOKERN_INLINE int partition_point(Range range, const Predicate& before) {
  while (range.begin < range.end) {
    const int middle = (range.begin + range.end) >> 1;
    if (before(middle)) {
      range.begin = middle + 1;
    } else {
      range.end = middle;
    }
  }
  return range.begin;
}

/// Part `part` of `range` when cut into `parts` whose sizes are multiples of `Multiple`.
template <int Multiple>
ISOKERN_INLINE Range part_of(Range range, int part, int parts) {
  const int share = ceil_div(range.size(), parts * Multiple) * Multiple;
  return {min(range.begin + part * share, range.end),
          min(range.begin + (part + 1) * share, range.end)};
}

ISOKERN_INLINE int count_bits(std::uint64_t bits) {
  return popcount(static_cast<std::uint32_t>(bits)) +
         popcount(static_cast<std::uint32_t>(bits >> 32));
}

/// Calls `visit(k)` for each bit k that is set, from the lowest.
template <class Visit>
ISOKERN_INLINE void each_bit(std::uint64_t bits, const Visit& visit) {
  for (; bits != 0; bits &= bits - 1) visit(bit_width(bits & -bits) - 1);
}

/// A batch's event offsets, for kernels. A single event needs no arrays.
struct Events {
  const int* offsets;
  const int* hints;  ///< At k, the event of item k << hint_shift; they spare most of a search.
  int hint_shift;
  int count;
  int items;

  [[nodiscard]] ISOKERN_INLINE Range range(int event) const {
    if (count == 1) return {0, items};
    return {offsets[event], offsets[event + 1]};
  }

  [[nodiscard]] ISOKERN_INLINE int event_of(int item) const {
    if (count == 1) return 0;
    const int* hint = hints + (item >> hint_shift);
    return partition_point({hint[0], hint[1]},
                           [&](int event) { return offsets[event + 1] <= item; });
  }
};

/// A pixel as one word, in order of row and then column. No module has a row or column 65535, so a
/// step off any edge lands on no pixel.
ISOKERN_INLINE std::uint32_t pack_pixel(std::uint32_t row, std::uint32_t col) {
  return row << 16 | col;
}
inline constexpr std::uint32_t one_row = 1U << 16;
inline constexpr std::uint32_t one_col = 1;

/// Where two words fall in an open-addressed table of `size` entries.
ISOKERN_INLINE std::uint32_t hash_position(std::uint32_t a, std::uint32_t b, std::uint32_t size) {
  std::uint32_t hash = a * 0x9E3779B1U + b * 0x85EBCA6BU;
  hash = (hash ^ hash >> 15) * 0x2C1B3C6DU;
  return static_cast<std::uint32_t>(std::uint64_t{hash} * size >> 32);
}

ISOKERN_INLINE std::uint32_t next_position(std::uint32_t position, std::uint32_t size) {
  return position + 1 == size ? 0 : position + 1;
}

}  // namespace isokern::pixel::detail
