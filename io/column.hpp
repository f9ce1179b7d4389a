#pragma once

#include <memory>
#include <vector>

namespace isokern::io {

template <class T>
struct UnsetAllocator : std::allocator<T> {
  template <class U>
  struct rebind {  // NOLINT(readability-identifier-naming)
    using other = UnsetAllocator<U>;
  };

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
