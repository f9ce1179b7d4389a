isokern_add_library(
  linalg
  SOURCES src/gpu/gauss_jordan.cpp src/gpu/ldl.cpp src/kokkos_kernels.cpp src/linalg.cpp
  HOST_SOURCES src/cpu/gauss_jordan.cpp src/cpu/ldl.cpp
  LINK isokern::core)
target_link_libraries(isokern_linalg PRIVATE Kokkos::kokkoskernels)
