isokern_add_test(gp KOKKOS SOURCES bank_test.cpp LINK isokern::gp isokern_reference_gp)
target_include_directories(test_gp PRIVATE ${PROJECT_SOURCE_DIR}/algorithms/gp/src)
