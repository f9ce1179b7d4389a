set(support isokern_jobs isokern_mocks isokern_reference_unweight)
isokern_add_test(unweight SOURCES exact_sum_test.cpp stream_test.cpp LINK ${support})
isokern_add_test(unweight_device KOKKOS SOURCES device_test.cpp LINK isokern::unweight ${support})
# The schedule with two lanes is instantiated from the library's private headers.
target_include_directories(test_unweight_device PRIVATE ${PROJECT_SOURCE_DIR}/algorithms)
