isokern_add_test(pixel KOKKOS TWO_CORES SOURCES chain_test.cpp library_test.cpp
                 LINK isokern::pixel isokern_cases isokern_generators)
isokern_add_test(tracks KOKKOS TWO_CORES
                 SOURCES automaton_test.cpp fit_test.cpp hit_shape_test.cpp reconstruct_test.cpp
                 LINK isokern::pixel isokern_cases isokern_generators)
isokern_add_test(pixel_command SOURCES command_test.cpp raw_command_test.cpp track_command_test.cpp
                 trackml_test.cpp
                 LINK isokern_test_program isokern_io isokern_reference_pixel)
target_compile_definitions(test_pixel_command
                           PRIVATE ISOKERN_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
isokern_add_test(pixel_inputs KOKKOS TWO_CORES
                 SOURCES duplicates_test.cpp hit_table_test.cpp unpack_test.cpp
                 LINK isokern::pixel isokern_io)
isokern_add_test(pixel_runtime KOKKOS SOURCES options_test.cpp runtime_test.cpp truth_test.cpp
                 LINK isokern::pixel isokern::runtime isokern_generators)
