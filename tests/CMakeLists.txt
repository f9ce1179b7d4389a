find_package(GTest REQUIRED)

add_library(isokern_test_support STATIC support/files.cpp)
target_include_directories(isokern_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(isokern_test_support PUBLIC isokern::base isokern_data GTest::gtest GTest::gmock)

# Runs the isokern program as a user would.
add_library(isokern_test_program STATIC support/program.cpp)
target_link_libraries(isokern_test_program PUBLIC isokern_test_support)
target_compile_definitions(isokern_test_program
                           PRIVATE ISOKERN_BIN="$<TARGET_FILE_DIR:isokern_program>")
add_dependencies(isokern_test_program isokern_program)

add_library(isokern_test_kokkos_main STATIC support/kokkos_main.cpp)
target_link_libraries(isokern_test_kokkos_main PRIVATE GTest::gtest)
isokern_use_kokkos(isokern_test_kokkos_main)

# isokern_add_test(<name> [KOKKOS] SOURCES ... [LINK ...]) declares the program test_<name>.
# With KOKKOS its sources may include Kokkos, which is running during the tests.
function(isokern_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "KOKKOS" "" "SOURCES;LINK")
  add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE isokern_test_support ${arg_LINK})
  target_compile_options(test_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  if(arg_KOKKOS)
    isokern_use_kokkos(test_${name})
    target_link_libraries(test_${name} PRIVATE isokern_test_kokkos_main)
  else()
    target_link_libraries(test_${name} PRIVATE GTest::gtest_main)
  endif()
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive TIMEOUT 900)
endfunction()

add_subdirectory(core)
add_subdirectory(sky)
add_subdirectory(linalg)
add_subdirectory(gp)
add_subdirectory(io)
add_subdirectory(cli)
add_subdirectory(unweight)
add_subdirectory(pixel)
if(ISOKERN_MPI)
  add_subdirectory(distributed)
endif()
