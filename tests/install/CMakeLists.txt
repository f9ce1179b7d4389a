# Programs outside the project, built as users build them.
add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/outside.sh ${PROJECT_BINARY_DIR})
set_tests_properties(install PROPERTIES TIMEOUT 1500 ENVIRONMENT
                     "Kokkos_DIR=${Kokkos_DIR};KokkosKernels_DIR=${KokkosKernels_DIR}")
