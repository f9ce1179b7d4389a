# A library of its own, so that it does not pass through nvcc.
add_library(isokern_bench_unweight_files STATIC files_bench.cpp generator_bench.cpp)
target_include_directories(isokern_bench_unweight_files PRIVATE ${PROJECT_SOURCE_DIR}/benchmarks)
target_link_libraries(isokern_bench_unweight_files PRIVATE isokern_event_files isokern_io isokern_generators
                                                           isokern_data isokern_reference_hepmc3
                                                           isokern_reference_unweight benchmark::benchmark)

isokern_add_benchmark(unweight SOURCES stream_bench.cpp LINK isokern::unweight isokern::c isokern_generators
                      isokern_reference_unweight isokern_bench_unweight_files)
# The baselines draw the library's own random numbers, so that the samples can be compared.
target_include_directories(bench_unweight PRIVATE ${PROJECT_SOURCE_DIR}/algorithms)
if(Kokkos_ENABLE_CUDA)
  target_sources(bench_unweight PRIVATE ../baselines/cub_unweight.cpp)
endif()
if(ISOKERN_BUILD_FORTRAN)
  add_dependencies(bench_unweight drell_yan)
endif()
