# Only CUDA has these tuned kernels. A build for the CPU keeps them for the tests' stand-in GPU.
if(NOT Kokkos_ENABLE_HIP)
  set(tuned_for_gpu src/gpu/gauss_jordan.cpp src/gpu/ldl.cpp)
endif()
isokern_add_library(
  linalg
  SOURCES src/calls.cpp src/flat_arrays.cpp src/kokkos_kernels.cpp src/plain.cpp src/sizes.cpp
          src/views.cpp src/growing/growing.cpp ${tuned_for_gpu}
  HOST_SOURCES src/growing/planner.cpp
  SIMD_SOURCES src/cpu/gauss_jordan.cpp src/cpu/ldl.cpp
  LINK isokern::core)
target_link_libraries(isokern_linalg PRIVATE Kokkos::kokkoskernels)
