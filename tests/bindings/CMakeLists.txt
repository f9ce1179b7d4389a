# The C and Fortran interfaces, from programs in those languages.
function(isokern_add_binding_test name source library)
  add_executable(test_${name} ${source})
  target_link_libraries(test_${name} PRIVATE isokern::${library})
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

isokern_add_binding_test(c families_test.c c)
isokern_add_binding_test(gp_c gp_test.c c_files)
isokern_add_binding_test(growing_c growing_test.c c)
isokern_add_binding_test(sky_c sky_test.c c)
isokern_add_binding_test(unweight_c unweight_test.c c)

if(ISOKERN_BUILD_FORTRAN)
  isokern_add_binding_test(fortran families_test.f90 fortran)
  target_compile_options(test_fortran PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-fcheck=all>)
  isokern_add_binding_test(sky_fortran sky_test.f90 fortran)
endif()
