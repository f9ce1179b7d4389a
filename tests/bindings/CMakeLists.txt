# The C and Fortran interfaces, from programs in those languages.
add_executable(test_c families_test.c)
target_link_libraries(test_c PRIVATE isokern::c)
add_test(NAME c COMMAND test_c)

add_executable(test_unweight_c unweight_test.c)
target_link_libraries(test_unweight_c PRIVATE isokern::c)
add_test(NAME unweight_c COMMAND test_unweight_c)

if(ISOKERN_BUILD_FORTRAN)
  add_executable(test_fortran families_test.f90)
  target_link_libraries(test_fortran PRIVATE isokern::fortran)
  target_compile_options(test_fortran PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-fcheck=all>)
  add_test(NAME fortran COMMAND test_fortran)
endif()
