isokern_add_library(
  linalg
  SOURCES src/calls.cpp src/flat_arrays.cpp src/kokkos_kernels.cpp src/plain.cpp src/sizes.cpp
          src/views.cpp src/gpu/gauss_jordan.cpp src/gpu/ldl.cpp
  SIMD_SOURCES src/cpu/gauss_jordan.cpp src/cpu/ldl.cpp
  LINK isokern::core)
target_link_libraries(isokern_linalg PRIVATE Kokkos::kokkoskernels)
