# The scripts for other architectures are run by hand.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND Kokkos_ENABLE_OPENMP
   AND CMAKE_BUILD_TYPE STREQUAL Release AND NOT ISOKERN_ARCH AND NOT Kokkos_ENABLE_CUDA)
  add_test(NAME simd_levels COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/simd_levels.sh $<TARGET_FILE:isokern_program>)
  set_tests_properties(simd_levels PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive TIMEOUT 900)
endif()
