#pragma once

// Copies from global memory to scratch that a GPU makes while the thread goes on, and that take no
// registers. Before sm_80, and on a host, they are ordinary ones.

#include <isokern/core/detail/inline.hpp>

namespace isokern::detail {

/// Starts to copy `Count` entries at `from + offset`, which are 4, 8 or 16 bytes and aligned to
/// that. Unless they `exist`, zeros take their place.
template <int Count, class T>
ISOKERN_INLINE void start_copy(T* to, const T* from, int offset = 0, bool exist = true) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(
                   static_cast<unsigned>(__cvta_generic_to_shared(to))),
               "l"(from + offset), "n"(Count * sizeof(T)), "r"(exist ? int{Count * sizeof(T)} : 0)
               : "memory");
#else
  ISOKERN_UNROLL
  for (int i = 0; i < Count; ++i) to[i] = exist ? from[offset + i] : T{};
#endif
}

/// Makes a batch of the copies that this thread has started since the last one, even of none.
ISOKERN_INLINE void end_batch_of_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits for all but the last `Pending` of this thread's batches.
template <int Pending>
ISOKERN_INLINE void wait_for_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

}  // namespace isokern::detail
