find_package(LAPACK REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)

# Eigen is used as its users would, with contraction on.
add_library(isokern_baselines_linalg_cpu STATIC ../baselines/linalg_cpu.cpp)
target_include_directories(isokern_baselines_linalg_cpu PRIVATE ..)
target_link_libraries(isokern_baselines_linalg_cpu PRIVATE isokern::base Eigen3::Eigen LAPACK::LAPACK)
# GCC 12 warns falsely inside its own AVX-512 headers.
target_compile_options(isokern_baselines_linalg_cpu PRIVATE -ffp-contract=fast
                       $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)

isokern_add_benchmark(linalg SOURCES batch_bench.cpp LINK isokern::linalg isokern_baselines_linalg_cpu)
if(Kokkos_ENABLE_CUDA)
  find_package(CUDAToolkit REQUIRED)
  target_sources(bench_linalg PRIVATE ../baselines/linalg_cuda.cpp)
  target_link_libraries(bench_linalg PRIVATE CUDA::cublas CUDA::cusolver)
endif()
