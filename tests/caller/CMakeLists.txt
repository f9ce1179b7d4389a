# The library inside someone else's process: their threads, OpenMP settings and floating-point mode.
if(NOT Kokkos_ENABLE_OPENMP)
  return()
endif()

isokern_add_test(caller KOKKOS TWO_CORES SOURCES floating_point_test.cpp threads_test.cpp
                 LINK isokern::isokern isokern_cases isokern_generators isokern_test_program)

find_package(OpenMP REQUIRED COMPONENTS C)
add_executable(test_caller_c threads_test.c)
target_link_libraries(test_caller_c PRIVATE isokern::c OpenMP::OpenMP_C)
add_test(NAME caller_c COMMAND test_caller_c)
set_tests_properties(caller_c PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive TIMEOUT 300)

if(ISOKERN_BUILD_FORTRAN AND CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  add_executable(test_caller_fortran caller_test.f90)
  target_link_libraries(test_caller_fortran PRIVATE isokern::fortran)
  target_compile_options(test_caller_fortran PRIVATE -fopenmp -ffpe-trap=invalid,zero,overflow)
  # This flushes subnormals as -Ofast does, and nvcc, which links in a CUDA build, accepts it.
  target_link_options(test_caller_fortran PRIVATE -fopenmp -ffast-math)
  add_test(NAME caller_fortran COMMAND test_caller_fortran)
  set_tests_properties(caller_fortran PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive TIMEOUT 300)
endif()
