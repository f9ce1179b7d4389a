#pragma once

// Item arithmetic is shared by Kokkos kernels and by SIMD sources that never see Kokkos or nvcc,
// so it cannot use Kokkos' own annotations.
#ifdef __CUDACC__
#define ISOKERN_FUNCTION __host__ __device__ inline
#define ISOKERN_INLINE __host__ __device__ __forceinline__
#elif defined(__HIP__)
#include <hip/hip_runtime.h>  // The device's own memcpy and mathematical functions.
#define ISOKERN_FUNCTION __host__ __device__ inline
#define ISOKERN_INLINE ISOKERN_FUNCTION __attribute__((always_inline))
#else
#define ISOKERN_FUNCTION inline
#define ISOKERN_INLINE inline __attribute__((always_inline))
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
/// This pass of the compiler makes code for a GPU.
#define ISOKERN_GPU_PASS
#endif

/// For a rare path. On a CPU it has only the baseline's instructions; see simd_level.hpp.
#define ISOKERN_OUT_OF_LINE ISOKERN_FUNCTION __attribute__((noinline))

/// Keeps a large function's registers from those of the kernel that calls it.
#ifdef ISOKERN_GPU_PASS
#define ISOKERN_OUT_OF_LINE_ON_GPU ISOKERN_OUT_OF_LINE
#else
#define ISOKERN_OUT_OF_LINE_ON_GPU ISOKERN_FUNCTION
#endif

/// Unrolls the next loop fully, so that the arrays it indexes stay in registers.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define ISOKERN_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define ISOKERN_UNROLL
#else
#define ISOKERN_UNROLL _Pragma("GCC unroll 64")
#endif

/// Unrolls the next loop fully on a GPU, and leaves it to the vectoriser on a CPU.
#ifdef __CUDA_ARCH__
#define ISOKERN_UNROLL_ON_GPU ISOKERN_UNROLL
#else
#define ISOKERN_UNROLL_ON_GPU
#endif

/// Keeps the next loop rolled on a GPU, where a large body would overflow the instruction cache.
#ifdef __CUDA_ARCH__
#define ISOKERN_NO_UNROLL _Pragma("unroll 1")
#else
#define ISOKERN_NO_UNROLL
#endif

/// Unrolls the next loop four times on a GPU, to overlap the latencies of its iterations.
#ifdef __CUDA_ARCH__
#define ISOKERN_UNROLL_BY_4 _Pragma("unroll 4")
#else
#define ISOKERN_UNROLL_BY_4
#endif
