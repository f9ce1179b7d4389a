#pragma once

// How growing matrices lie in the one array, the arena, that holds them all. No Kokkos here.

#include <cstdint>
#include <isokern/core/detail/inline.hpp>
#include <isokern/linalg/types.hpp>

namespace isokern::linalg::detail {

/// A matrix's part of the arena.
struct Slot {
  std::int64_t offset = 0;
  int capacity = 0;  ///< In rows.
};

/// What ldl.hpp's elimination leaves of one matrix. No row depends on a later one, so adding a row
/// changes nothing that is there, and a matrix's size is all else that there is to know of it.
///
/// Below the diagonal it keeps the multipliers of W = L D, which are all that later rows need. They
/// are packed by columns, so that neighbouring threads or SIMD lanes read neighbouring rows.
template <class Real>
class StoredFactor {
 public:
  /// The numbers of a step k, other than its multipliers.
  struct Step {
    Real pivot;  ///< w(k, k)
    Real r;
    Real probe;  ///< Entry k of the probe's row of W.
  };
  static constexpr int step_size = sizeof(Step) / sizeof(Real);

  static constexpr std::int64_t numbers_for(std::int64_t capacity) {
    return step_size * capacity + capacity * (capacity - 1) / 2;
  }

  ISOKERN_INLINE StoredFactor(Real* arena, Slot slot)
      : start_(arena + slot.offset), capacity_(slot.capacity) {}

  [[nodiscard]] ISOKERN_INLINE Step& step(int k) const {
    return reinterpret_cast<Step*>(start_)[k];
  }

  /// Entry i of the result is the multiplier of w(i, k), for i > k.
  [[nodiscard]] ISOKERN_INLINE Real* multipliers(int k) const {
    return start_ + ((step_size + k) * capacity_ - ((k + 1) * (k + 2) >> 1));
  }

 private:
  Real* start_;
  int capacity_;
};

/// One item of a call. The host sends one for each, so it is kept short.
struct ListedMatrix {
  static constexpr std::int32_t none = -1;
  static_assert(max_size <= 0xffff);

  std::int64_t offset;
  std::int64_t packed_start;  ///< Of its vector, among packed ones.
  std::int32_t matrix;
  std::int32_t next;  ///< The item that appends to this matrix after this one.
  std::uint16_t capacity;
  std::uint16_t size;  ///< Before this item's rows, and after those of earlier items.
  bool is_first;       ///< Whether it is no item's `next`.

  [[nodiscard]] ISOKERN_INLINE Slot slot() const { return {offset, capacity}; }
};

/// A matrix's change of place.
struct Move {
  Slot from;
  Slot to;
  std::int32_t matrix;
  int size;
};

}  // namespace isokern::linalg::detail
