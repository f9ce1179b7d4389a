find_package(LAPACK REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)

# Eigen is used as its users would, with contraction on.
add_library(isokern_baselines_linalg_cpu STATIC ../baselines/linalg_cpu.cpp)
target_include_directories(isokern_baselines_linalg_cpu PRIVATE ..)
target_link_libraries(isokern_baselines_linalg_cpu PRIVATE isokern::base Eigen3::Eigen LAPACK::LAPACK)
# GCC 12 warns falsely inside its own AVX-512 headers.
target_compile_options(isokern_baselines_linalg_cpu PRIVATE -ffp-contract=fast
                       $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)

isokern_add_benchmark(linalg SOURCES batch_bench.cpp ../baselines/linalg_kokkos_kernels.cpp
                      LINK isokern::linalg isokern_baselines_linalg_cpu Kokkos::kokkoskernels)
# So is KokkosKernels.
set_source_files_properties(../baselines/linalg_kokkos_kernels.cpp PROPERTIES COMPILE_OPTIONS
                            "-ffp-contract=fast;$<$<BOOL:${Kokkos_ENABLE_CUDA}>:--fmad=true>")
if(Kokkos_ENABLE_CUDA)
  find_package(CUDAToolkit REQUIRED)
  target_sources(bench_linalg PRIVATE ../baselines/linalg_cuda.cpp)
  target_link_libraries(bench_linalg PRIVATE CUDA::cublas CUDA::cusolver)
endif()

isokern_add_benchmark(linalg_growing SOURCES growing_bench.cpp LINK isokern::linalg)
