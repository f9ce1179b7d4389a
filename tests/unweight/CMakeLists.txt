set(support isokern::runtime isokern_generators isokern_reference_unweight)
isokern_add_test(unweight SOURCES exact_sum_test.cpp fraction_test.cpp snapshot_test.cpp stream_test.cpp
                 LINK ${support})
isokern_add_test(unweight_device KOKKOS SOURCES device_test.cpp LINK isokern::unweight ${support})
# The schedule with two lanes is instantiated from the library's private headers.
target_include_directories(test_unweight_device PRIVATE ${PROJECT_SOURCE_DIR}/algorithms)
isokern_add_test(unweight_files SOURCES files_test.cpp merging_test.cpp normalisation_test.cpp repeats_test.cpp
                 production_test.cpp variations_test.cpp
                 LINK isokern_event_files isokern_io isokern_test_program isokern_reference_hepmc3 ${support})

if(ISOKERN_BUILD_FORTRAN)
  add_library(isokern_test_fixed_form STATIC fixed_form.f)
  target_link_libraries(isokern_test_fixed_form PUBLIC isokern::fortran)
  target_link_libraries(test_unweight_device PRIVATE isokern_test_fixed_form isokern::c)
  target_compile_definitions(test_unweight_device PRIVATE ISOKERN_HAS_FORTRAN)

  target_sources(test_unweight_files PRIVATE generator_test.cpp)
  add_dependencies(test_unweight_files drell_yan example_madevent)
endif()
