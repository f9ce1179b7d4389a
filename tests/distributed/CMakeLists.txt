# Open MPI reads these; the tests may run as root, and on fewer cores than ranks.
set(environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_WAIT_POLICY=passive
                OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)

add_executable(test_distributed library_test.cpp)
target_link_libraries(test_distributed PRIVATE isokern::mpi isokern_generators isokern_reference_unweight
                                               isokern_test_support)
target_compile_options(test_distributed PRIVATE $<$<CONFIG:Release>:-O1>)
isokern_use_kokkos(test_distributed)
foreach(ranks 1 2 3 4)
  add_test(NAME distributed_${ranks} COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks}
                                             $<TARGET_FILE:test_distributed>)
  set_tests_properties(distributed_${ranks} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 120)
endforeach()

find_package(fmt REQUIRED)
isokern_add_test(distributed_program SOURCES program_test.cpp scripts_test.cpp
                 LINK isokern_test_program isokern_generators fmt::fmt)
set_tests_properties(distributed_program PROPERTIES ENVIRONMENT "${environment}")
