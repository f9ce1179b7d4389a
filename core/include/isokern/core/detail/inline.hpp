#pragma once

// Item arithmetic is shared by Kokkos kernels and by SIMD sources that never see Kokkos or nvcc,
// so it cannot use Kokkos' own annotations.
#ifdef __CUDACC__
#define ISOKERN_INLINE __host__ __device__ __forceinline__
#define ISOKERN_OUT_OF_LINE __host__ __device__ inline __attribute__((noinline))
#define ISOKERN_FUNCTION __host__ __device__ inline
#else
#define ISOKERN_FUNCTION inline
#define ISOKERN_INLINE inline __attribute__((always_inline))
#define ISOKERN_OUT_OF_LINE inline __attribute__((noinline))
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
