#pragma once

// The two units that can add a WarpTile's products, and the instruction of the tensor cores.

#include <isokern/core/detail/inline.hpp>
#include <type_traits>

namespace isokern::detail {

struct ByFma {};
struct OnTensorCores {};

/// Calls `visit(unit)`. Only float64 on sm_80 and later can get OnTensorCores.
template <class Real, class Visit>
ISOKERN_INLINE void with_unit([[maybe_unused]] bool use_tensor_cores, const Visit& visit) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (std::is_same_v<Real, double>) {
    if (use_tensor_cores) return visit(OnTensorCores{});
  }
#endif
  visit(ByFma{});
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
/// Adds the product of a 16 x 4 and a 4 x 8 matrix, both spread over a warp. A lane has two rows of
/// `a`, one entry of `b`, and those rows of the columns `c0` and `c1`.
__device__ __forceinline__ void multiply_16x8x4(OnTensorCores /*unit*/, const double (&a)[2],
                                                double b, double (&c0)[2], double (&c1)[2]) {
#if __CUDA_ARCH__ >= 900
  asm volatile(
      "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
      "{%0, %1, %2, %3};"
      : "+d"(c0[0]), "+d"(c1[0]), "+d"(c0[1]), "+d"(c1[1])
      : "d"(a[0]), "d"(a[1]), "d"(b));
#else
  ISOKERN_UNROLL
  for (int row = 0; row < 2; ++row) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(c0[row]), "+d"(c1[row])
                 : "d"(a[row]), "d"(b));
  }
#endif
}
#endif

}  // namespace isokern::detail
