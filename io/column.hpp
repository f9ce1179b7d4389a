#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <memory>
#include <vector>

namespace isokern::io {

/// Asks for huge pages under a large array. First touching small ones takes longer than parsing on
/// many cores.
inline void advise_huge_pages(void* start, std::size_t bytes) {
  constexpr std::size_t huge = std::size_t{1} << 21;
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(start) % huge;
  if (bytes >= 4 * huge)
    madvise(static_cast<char*>(start) + skipped, (bytes - skipped) / huge * huge, MADV_HUGEPAGE);
}

template <class T>
struct UnsetAllocator : std::allocator<T> {
  template <class U>
  struct rebind {  // NOLINT(readability-identifier-naming)
    using other = UnsetAllocator<U>;
  };

  T* allocate(std::size_t count) {
    T* const room = std::allocator<T>::allocate(count);
    advise_huge_pages(room, count * sizeof(T));
    return room;
  }

  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
};

/// A vector whose `resize` leaves numbers unset, so that the threads that fill it also share the
/// cost of first touching its memory.
template <class T>
using Column = std::vector<T, UnsetAllocator<T>>;

}  // namespace isokern::io
