find_package(benchmark REQUIRED)

# The baselines are compiled as their users would compile them, for the machine at hand.
if(NOT ISOKERN_ARCH)
  set(ISOKERN_BASELINE_ARCH native CACHE STRING "The -march value of the benchmarks' baselines")
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-march=${ISOKERN_BASELINE_ARCH}>)
endif()

add_library(isokern_benchmark_support STATIC support/main.cpp)
target_include_directories(isokern_benchmark_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(isokern_benchmark_support PUBLIC benchmark::benchmark isokern_data)
isokern_use_kokkos(isokern_benchmark_support)

# isokern_add_benchmark(<family> SOURCES ... [LINK ...]) declares the program bench_<family>.
function(isokern_add_benchmark family)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(bench_${family} ${arg_SOURCES})
  target_link_libraries(bench_${family} PRIVATE isokern_benchmark_support ${arg_LINK})
  isokern_use_kokkos(bench_${family})
endfunction()

isokern_add_benchmark(floors SOURCES floors/floors_bench.cpp)
add_subdirectory(gp)
add_subdirectory(linalg)
add_subdirectory(pixel)
add_subdirectory(unweight)
add_subdirectory(sky)
add_subdirectory(doors)
