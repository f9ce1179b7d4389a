isokern_add_benchmark(doors SOURCES doors_bench.cpp ../pixel/samples.cpp
                      LINK isokern::isokern isokern::c isokern_io isokern_generators isokern_cases)
target_link_libraries(bench_doors PRIVATE isokern_reference_pixel)
if(ISOKERN_BUILD_FORTRAN)
  add_library(isokern_bench_fortran_calls STATIC fortran_calls.f90)
  target_link_libraries(isokern_bench_fortran_calls PRIVATE isokern::fortran)
  target_link_libraries(bench_doors PRIVATE isokern_bench_fortran_calls)
  target_compile_definitions(bench_doors PRIVATE ISOKERN_FORTRAN)
endif()
