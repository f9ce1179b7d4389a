isokern_add_test(sky KOKKOS TWO_CORES SOURCES counts_test.cpp shared_points_test.cpp
                 LINK isokern::sky isokern_reference_sky)
isokern_add_test(sky_host
                 SOURCES estimators_test.cpp filter_test.cpp mismatch_test.cpp program_test.cpp
                         several_files_test.cpp
                 LINK isokern_io isokern::runtime isokern_generators isokern_reference_sky isokern_test_program)
foreach(target test_sky test_sky_host)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/algorithms/sky/src)
endforeach()
