#pragma once

#include <cstdint>
#include <isokern/core/detail/inline.hpp>

namespace isokern::linalg::detail {

/// One matrix of a batch.
struct Item {
  std::int64_t index;
  std::int64_t rows_before;     ///< Where its part of a packed vector starts.
  std::int64_t entries_before;  ///< Where it starts among packed square matrices.
  int size;
};

/// Consecutive matrices of a batch that is sorted by falling size.
struct Queue {
  const Item* items;  ///< The whole sorted batch; null if all sizes are equal.
  std::int64_t first;
  std::int64_t count;
  int largest;

  ISOKERN_INLINE Item operator[](std::int64_t position) const {
    const std::int64_t i = first + position;
    if (items != nullptr) return items[i];
    return {i, i * largest, i * largest * largest, largest};
  }
};

}  // namespace isokern::linalg::detail
