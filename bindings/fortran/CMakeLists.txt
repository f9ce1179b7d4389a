# isokern::fortran: `use isokern` gives a module for each family, over the C interface.
add_library(
  isokern_fortran STATIC
  isokern.f90 isokern_core.f90 isokern_gp.f90 isokern_linalg.f90 isokern_linalg_c.f90
  isokern_linalg_job.f90 isokern_pixel.f90 isokern_pixel_c.f90 isokern_sky.f90
  isokern_unweight.f90 isokern_unweight_c.f90)
add_library(isokern::fortran ALIAS isokern_fortran)
target_link_libraries(isokern_fortran PRIVATE isokern::c)
# Otherwise large local arrays are static, and shared by all threads.
target_compile_options(isokern_fortran PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-frecursive>)

# Each module includes the enumerators of its C header, so that the two cannot drift apart.
foreach(family core gp linalg pixel sky unweight)
  set(header ${CMAKE_CURRENT_SOURCE_DIR}/../c/include/isokern/c/${family}.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX MATCHALL "ISOKERN_[A-Z0-9_]+ = [0-9]+" constants "${text}")
  list(TRANSFORM constants TOLOWER)
  list(TRANSFORM constants PREPEND "integer, parameter, public :: ")
  list(JOIN constants "\n" lines)
  file(CONFIGURE OUTPUT constants/${family}.inc CONTENT "${lines}\n")
endforeach()
target_include_directories(isokern_fortran PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/constants)

set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
set(installed_modules ${CMAKE_INSTALL_INCLUDEDIR}/isokern/fortran)
set_target_properties(isokern_fortran PROPERTIES EXPORT_NAME fortran Fortran_MODULE_DIRECTORY
                                                                     ${modules})
target_include_directories(isokern_fortran INTERFACE $<BUILD_INTERFACE:${modules}>
                                                     $<INSTALL_INTERFACE:${installed_modules}>)
install(TARGETS isokern_fortran EXPORT isokern)
install(DIRECTORY ${modules}/ DESTINATION ${installed_modules})
