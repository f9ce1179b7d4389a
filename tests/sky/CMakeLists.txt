isokern_add_test(sky KOKKOS TWO_CORES SOURCES counts_test.cpp shared_points_test.cpp terms_test.cpp
                                               space_samples_test.cpp
                 LINK isokern::sky isokern_generators isokern_reference_sky)
isokern_add_test(sky_space KOKKOS TWO_CORES SOURCES space_test.cpp LINK isokern::sky isokern_reference_sky)
isokern_add_test(sky_host
                 SOURCES estimators_test.cpp filter_test.cpp space_filter_test.cpp mismatch_test.cpp program_test.cpp
                         several_files_test.cpp
                 LINK isokern_io isokern::runtime isokern_generators isokern_reference_sky isokern_test_program)
foreach(target test_sky test_sky_space test_sky_host)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/algorithms/sky/src)
endforeach()

isokern_add_test(sky_correlations SOURCES correlations_test.cpp saved_counts_test.cpp
                 LINK isokern::count_files isokern_reference_sky PkgConfig::isokern_hdf5)
target_compile_definitions(test_sky_correlations PRIVATE ISOKERN_SKY_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
