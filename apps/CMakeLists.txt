find_package(fmt REQUIRED)

# isokern_add_app_library(<folder> sources...) declares isokern_<folder>. Its headers are included as
# "<folder>/name.hpp", and may include those of the library that are free of Kokkos.
function(isokern_add_app_library name)
  add_library(isokern_${name} STATIC ${ARGN})
  target_include_directories(isokern_${name} PUBLIC ${PROJECT_SOURCE_DIR}/apps)
  target_link_libraries(isokern_${name} PUBLIC isokern_headers)
endfunction()

add_subdirectory(io)
add_subdirectory(jobs)
add_subdirectory(event_files)
add_subdirectory(mocks)
add_subdirectory(checks)
add_subdirectory(cli)
add_subdirectory(bench)
add_subdirectory(c)
if(ISOKERN_BUILD_FORTRAN)
  add_subdirectory(fortran)
endif()
if(ISOKERN_BUILD_PYTHON)
  add_subdirectory(python)
endif()
