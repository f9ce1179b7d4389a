# The C and Fortran interfaces, from programs in those languages.
add_executable(test_c families_test.c)
target_link_libraries(test_c PRIVATE isokern::c)
add_test(NAME c COMMAND test_c)

add_executable(test_gp_c gp_test.c)
target_link_libraries(test_gp_c PRIVATE isokern::c_files)
add_test(NAME gp_c COMMAND test_gp_c)

add_executable(test_growing_c growing_test.c)
target_link_libraries(test_growing_c PRIVATE isokern::c)
add_test(NAME growing_c COMMAND test_growing_c)

add_executable(test_sky_c sky_test.c)
target_link_libraries(test_sky_c PRIVATE isokern::c)
add_test(NAME sky_c COMMAND test_sky_c)

add_executable(test_unweight_c unweight_test.c)
target_link_libraries(test_unweight_c PRIVATE isokern::c)
add_test(NAME unweight_c COMMAND test_unweight_c)

if(ISOKERN_BUILD_FORTRAN)
  add_executable(test_fortran families_test.f90)
  target_link_libraries(test_fortran PRIVATE isokern::fortran)
  target_compile_options(test_fortran PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-fcheck=all>)
  add_test(NAME fortran COMMAND test_fortran)

  add_executable(test_sky_fortran sky_test.f90)
  target_link_libraries(test_sky_fortran PRIVATE isokern::fortran)
  add_test(NAME sky_fortran COMMAND test_sky_fortran)
endif()
