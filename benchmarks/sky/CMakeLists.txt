# A library of its own, so that it does not pass through nvcc. The baseline may contract.
add_library(isokern_bench_sky_host STATIC jobs.cpp space_jobs.cpp ../baselines/sky_cpu.cpp)
target_include_directories(isokern_bench_sky_host PRIVATE ..)
target_link_libraries(isokern_bench_sky_host PUBLIC isokern_io PRIVATE isokern_generators isokern_data)
set_source_files_properties(../baselines/sky_cpu.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

isokern_add_benchmark(sky SOURCES pairs_bench.cpp LINK isokern_bench_sky_host isokern::sky)
if(Kokkos_ENABLE_CUDA)
  target_sources(bench_sky PRIVATE ../baselines/sky_cuda.cpp)
endif()
