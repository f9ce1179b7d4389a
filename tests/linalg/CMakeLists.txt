find_package(LAPACK REQUIRED)

# The tests see the library through a driver, so that they need not include Kokkos.
add_library(isokern_test_linalg_driver STATIC driver.cpp)
target_include_directories(isokern_test_linalg_driver
                           PRIVATE ${PROJECT_SOURCE_DIR}/algorithms/linalg/src ..)
target_link_libraries(isokern_test_linalg_driver PUBLIC isokern_headers PRIVATE isokern::linalg)
target_compile_options(isokern_test_linalg_driver PRIVATE $<$<CONFIG:Release>:-O1>)
isokern_use_kokkos(isokern_test_linalg_driver)

isokern_add_test(
  linalg
  SOURCES accuracy_test.cpp contract_test.cpp disguise_test.cpp matrices.cpp status_test.cpp
  LINK isokern_test_kokkos_main isokern_test_linalg_driver isokern_reference_linalg LAPACK::LAPACK)

isokern_add_test(linalg_views KOKKOS SOURCES views_test.cpp LINK isokern::linalg)
isokern_add_test(linalg_growing KOKKOS TWO_CORES SOURCES growing_test.cpp
                 LINK isokern::linalg isokern_reference_linalg)
# As a user's code may be compiled.
isokern_add_test(in_kernel KOKKOS TWO_CORES SOURCES in_kernel_test.cpp uncontracted.cpp LINK isokern::linalg)
set_source_files_properties(in_kernel_test.cpp PROPERTIES COMPILE_OPTIONS
  "-O2;$<IF:$<BOOL:${Kokkos_ENABLE_CUDA}>,--fmad=true,-ffp-contract=fast>")

# Each source must fail to compile, with the library's own sentence.
function(isokern_expect_refusal name sentence)
  add_library(refused_${name} OBJECT EXCLUDE_FROM_ALL refused/${name}.cpp)
  target_link_libraries(refused_${name} PRIVATE isokern::linalg)
  target_compile_options(refused_${name} PRIVATE ${ARGN})
  isokern_allow_nvcc(refused_${name})
  set_target_properties(refused_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME refused_${name} COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target refused_${name})
  set_tests_properties(refused_${name} PROPERTIES PASS_REGULAR_EXPRESSION "isokern: ${sentence}"
                                                  RESOURCE_LOCK build_folder)
endfunction()
isokern_expect_refusal(fast_math "this header gives the same bits" -ffast-math)
isokern_expect_refusal(wrong_rank "a View has the wrong rank")
if(Kokkos_ENABLE_CUDA)
  isokern_expect_refusal(wrong_space "a View is in a memory space")
endif()
