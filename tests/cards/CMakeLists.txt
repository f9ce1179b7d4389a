# The library's own sources once more, with Kokkos::Serial made to pass for a GPU.
isokern_add_twin(isokern_test_stand_in core gp linalg pixel sky unweight)
get_target_property(sources isokern_test_stand_in SOURCES)
list(FILTER sources EXCLUDE REGEX "core/src/(host_threads|startup).cpp")
set_target_properties(isokern_test_stand_in PROPERTIES SOURCES "${sources}")
target_link_libraries(isokern_test_stand_in PUBLIC Kokkos::kokkos Kokkos::kokkoskernels)
target_precompile_headers(isokern_test_stand_in PRIVATE stand_in_gpu.hpp)
target_compile_options(isokern_test_stand_in PRIVATE -O0 -Wno-unused)

isokern_add_test(cards SOURCES launch_limits_test.cpp LINK isokern_test_stand_in)
target_compile_options(test_cards PRIVATE -O0)
target_include_directories(test_cards PRIVATE ${PROJECT_SOURCE_DIR}/algorithms)
