#pragma once

// CUDA intrinsics, each beside its portable meaning. All exist on sm_70 unless guarded.

#include <cstdint>
#include <cstring>
#include <isokern/core/detail/inline.hpp>
#include <type_traits>

namespace isokern::detail {

/// Whether this pass of the compiler makes code for a GPU. Use it only inside a function.
#ifdef ISOKERN_GPU_PASS
inline constexpr bool in_gpu_code = true;
#else
inline constexpr bool in_gpu_code = false;
#endif

#ifdef __CUDA_ARCH__
inline constexpr unsigned whole_warp = 0xffffffffU;

/// The type under which CUDA's atomics know the integer T.
template <class T>
using NativeInteger =
    std::conditional_t<sizeof(T) == 4, T,
                       std::conditional_t<std::is_signed_v<T>, long long, unsigned long long>>;
template <class T>
using NativeBits = std::make_unsigned_t<NativeInteger<T>>;

template <class T>
__device__ __forceinline__ T warp_shuffle(const T& value, int source) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof(T));
  ISOKERN_UNROLL
  for (unsigned& word : words) word = __shfl_sync(whole_warp, word, source);
  T result;
  memcpy(&result, words, sizeof(T));
  return result;
}
__device__ __forceinline__ std::uint32_t warp_ballot(bool vote) {
  return __ballot_sync(whole_warp, vote);
}
__device__ __forceinline__ void warp_sync(std::uint32_t lanes = whole_warp) { __syncwarp(lanes); }
#if __CUDA_ARCH__ >= 800
template <class Integer32>
__device__ __forceinline__ Integer32 warp_integer_max(Integer32 value) {
  return __reduce_max_sync(whole_warp, value);
}
template <class Integer32>
__device__ __forceinline__ Integer32 warp_integer_sum(Integer32 value) {
  return __reduce_add_sync(whole_warp, value);
}
#endif
#endif

/// Lets the compiler drop the code for a `fact` that is false. The sanitizers check it.
ISOKERN_INLINE void assume(bool fact) {
  if (!fact) __builtin_unreachable();
}

/// Tells the compiler that `pointer` is into team scratch, so that it emits shared-memory
/// instructions in place of generic ones.
template <class T>
ISOKERN_INLINE T* assume_scratch(T* pointer) {
#ifdef __CUDA_ARCH__
  return static_cast<T*>(__cvta_shared_to_generic(__cvta_generic_to_shared(pointer)));
#else
  return pointer;
#endif
}

/// Asks a CPU to bring `address` into its cache. A GPU has other threads to hide the wait.
ISOKERN_INLINE void prefetch_on_cpu([[maybe_unused]] const void* address) {
#ifndef ISOKERN_GPU_PASS
  __builtin_prefetch(address);
#endif
}

/// `pointer`, which is into global memory, with its derivation hidden from nvcc. An access at an
/// offset from it then takes one instruction for the address; otherwise the sum is redone in five.
template <class T>
ISOKERN_INLINE T* as_base(T* pointer) {
#ifdef __CUDA_ARCH__
  asm("" : "+l"(pointer));
  __builtin_assume(__isGlobal(pointer));
#endif
  return pointer;
}

/// A square root within 2^-22 of the true one, relatively, for filters: its bits differ by backend.
/// An argument below 2^-126 may count as 0.
ISOKERN_INLINE float approximate_sqrt(float x) {
#ifdef __CUDA_ARCH__
  float root;
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(x));
  return root;
#else
  return __builtin_sqrtf(x);
#endif
}

/// 1 / sqrt(x), likewise.
ISOKERN_INLINE float approximate_reciprocal_sqrt(float x) {
#ifdef __CUDA_ARCH__
  float root;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(x));
  return root;
#else
  return 1 / __builtin_sqrtf(x);
#endif
}

// Relaxed atomics on 32- and 64-bit integers, in scratch or global memory; each returns the old
// value. Kokkos' own are generic device-wide instructions, twice as slow on scratch.

template <class T>
ISOKERN_INLINE T atomic_add(T* target, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  return static_cast<T>(atomicAdd(reinterpret_cast<NativeBits<T>*>(target), NativeBits<T>(value)));
#else
  return __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
#endif
}

template <class T>
ISOKERN_INLINE T atomic_or(T* target, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  return static_cast<T>(atomicOr(reinterpret_cast<NativeBits<T>*>(target), NativeBits<T>(value)));
#else
  return __atomic_fetch_or(target, value, __ATOMIC_RELAXED);
#endif
}

template <class T>
ISOKERN_INLINE T atomic_exchange(T* target, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  return static_cast<T>(atomicExch(reinterpret_cast<NativeBits<T>*>(target), NativeBits<T>(value)));
#else
  return __atomic_exchange_n(target, value, __ATOMIC_RELAXED);
#endif
}

/// Stores `value` if the target holds `expected`.
template <class T>
ISOKERN_INLINE T atomic_compare_exchange(T* target, std::type_identity_t<T> expected,
                                         std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  return static_cast<T>(atomicCAS(reinterpret_cast<NativeBits<T>*>(target), NativeBits<T>(expected),
                                  NativeBits<T>(value)));
#else
  __atomic_compare_exchange_n(target, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
#endif
}

/// Reads a value that other threads may be changing atomically.
template <class T>
ISOKERN_INLINE T atomic_load(const T* source) {
#ifdef __CUDA_ARCH__
  return *static_cast<const volatile T*>(source);
#else
  return __atomic_load_n(source, __ATOMIC_RELAXED);
#endif
}

template <class T>
ISOKERN_INLINE T atomic_min(T* target, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  return static_cast<T>(
      atomicMin(reinterpret_cast<NativeInteger<T>*>(target), NativeInteger<T>(value)));
#else
  T old = atomic_load(target);
  while (value < old && !__atomic_compare_exchange_n(target, &old, value, true, __ATOMIC_RELAXED,
                                                     __ATOMIC_RELAXED)) {
  }
  return old;
#endif
}

template <class T>
ISOKERN_INLINE T atomic_max(T* target, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  return static_cast<T>(
      atomicMax(reinterpret_cast<NativeInteger<T>*>(target), NativeInteger<T>(value)));
#else
  T old = atomic_load(target);
  while (old < value && !__atomic_compare_exchange_n(target, &old, value, true, __ATOMIC_RELAXED,
                                                     __ATOMIC_RELAXED)) {
  }
  return old;
#endif
}

}  // namespace isokern::detail
