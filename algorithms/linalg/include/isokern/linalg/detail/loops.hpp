#pragma once

// How the threads of a matrix share a loop, for the formulas that both the plain and the tuned
// schedules call. gpu/matrix_threads.hpp has another class with these members.

#include <cstdint>
#include <isokern/core/detail/bits.hpp>

namespace isokern::linalg::detail {

struct OneThread {
  /// Calls `visit(i)` for i in [0, count). Only the thread that had an i before is sure to see what
  /// was written for it, until a barrier.
  template <class Visit>
  ISOKERN_INLINE static void for_each(int count, const Visit& visit) {
    for (int i = 0; i < count; ++i) visit(i);
  }
  /// Calls `visit()` in the thread that for_each gives `i`.
  template <class Visit>
  ISOKERN_INLINE static void for_one(int /*i*/, const Visit& visit) {
    visit();
  }
  /// The least `key_of(i)`, in every thread; also a barrier.
  template <class Key>
  ISOKERN_INLINE static std::uint64_t least(int count, const Key& key_of) {
    std::uint64_t key = ~std::uint64_t{0};
    for (int i = 0; i < count; ++i) key = isokern::detail::min<std::uint64_t>(key, key_of(i));
    return key;
  }
  ISOKERN_INLINE static void barrier() {}
  /// Whether `vote`, on which the threads agree, holds here or for threads that move with these.
  ISOKERN_INLINE static bool any(bool vote) { return vote; }
};

}  // namespace isokern::linalg::detail
