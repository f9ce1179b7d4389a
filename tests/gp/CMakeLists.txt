isokern_add_test(gp KOKKOS SOURCES bank_test.cpp expression_test.cpp filter_test.cpp fit_test.cpp
                 LINK isokern::gp isokern_reference_gp)
target_include_directories(test_gp PRIVATE ${PROJECT_SOURCE_DIR}/algorithms/gp/src)

isokern_add_test(gp_programs SOURCES gp_command_test.cpp matrix_commands_test.cpp
                 LINK isokern_test_program isokern_reference_gp)
add_dependencies(test_gp_programs gauss_bench inverse_bench)
