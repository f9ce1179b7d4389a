isokern_add_library(
  linalg
  SOURCES src/linalg.cpp src/kokkos_kernels.cpp
  HOST_SOURCES src/host/gauss_jordan.cpp src/host/ldl.cpp
  LINK isokern::core)
target_link_libraries(isokern_linalg PRIVATE Kokkos::kokkoskernels)
if(Kokkos_ENABLE_CUDA)
  target_sources(isokern_linalg PRIVATE src/gpu_gauss_jordan.cpp src/gpu_ldl.cpp)
endif()
