# Plain, slow answers that share no code with the library: isokern_reference_<family>, included as
# "validation/reference/<family>.hpp".
function(isokern_add_reference family)
  add_library(isokern_reference_${family} STATIC ${ARGN})
  target_include_directories(isokern_reference_${family} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_features(isokern_reference_${family} PUBLIC cxx_std_20)
endfunction()

isokern_add_reference(gp gp.cpp)
isokern_add_reference(linalg linalg.cpp)
isokern_add_reference(unweight unweight.cpp)
isokern_add_reference(pixel pixel.cpp track_fit.cpp tracks.cpp)
target_link_libraries(isokern_reference_pixel PUBLIC isokern_headers)
isokern_add_reference(sky sky.cpp sky_space.cpp)
target_link_libraries(isokern_reference_sky PUBLIC isokern_headers)
if(ISOKERN_BUILD_TESTS OR ISOKERN_BUILD_BENCHMARKS)
  # Its Les Houches reader is a header alone.
  find_path(HEPMC3_INCLUDE_DIR HepMC3/LHEF.h REQUIRED)
  find_package(ZLIB REQUIRED)
  isokern_add_reference(hepmc3 hepmc3.cpp)
  target_include_directories(isokern_reference_hepmc3 SYSTEM PRIVATE ${HEPMC3_INCLUDE_DIR})
  target_link_libraries(isokern_reference_hepmc3 PRIVATE ZLIB::ZLIB)
endif()
