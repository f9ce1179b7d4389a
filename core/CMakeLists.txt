# The headers that do not include Kokkos (errors, bits, elementary functions, random numbers), for
# code that must not pass through nvcc.
add_library(isokern_base INTERFACE)
target_compile_features(isokern_base INTERFACE cxx_std_20)
isokern_publish(base INTERFACE)

isokern_add_library(core SOURCES src/array.cpp src/card.cpp src/gpu.cpp src/host_threads.cpp src/scan.cpp src/sort.cpp
                    src/startup.cpp src/strided.cpp src/tensor_cores.cpp HOST_SOURCES src/simd_level.cpp)
target_link_libraries(isokern_core PUBLIC isokern::base Kokkos::kokkos)
if(Kokkos_ENABLE_CUDA AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC warns falsely inside the CUB of CUDA 12.
  set_source_files_properties(src/sort.cpp PROPERTIES COMPILE_OPTIONS -Wno-maybe-uninitialized)
endif()
