# Programs outside the project, built as users build them.
add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/outside.sh ${PROJECT_BINARY_DIR})
set_tests_properties(install PROPERTIES TIMEOUT 1500 ENVIRONMENT
                     "Kokkos_DIR=${Kokkos_DIR};KokkosKernels_DIR=${KokkosKernels_DIR}")

add_test(NAME kokkos_choice COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/kokkos_choice.sh)
add_test(NAME other_kokkos COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/other_kokkos.sh ${PROJECT_BINARY_DIR})
set_tests_properties(other_kokkos PROPERTIES ENVIRONMENT Kokkos_DIR=${Kokkos_DIR})
if(NOT Kokkos_ENABLE_SERIAL OR NOT Kokkos_DIR MATCHES "^${PROJECT_SOURCE_DIR}/")
  set_tests_properties(other_kokkos PROPERTIES DISABLED ON) # A site's prefix may be too large to copy.
endif()

add_test(NAME fmt_headers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fmt_headers.sh)

if(EXISTS ${Kokkos_DIR}/../../libkokkoscore.a AND EXISTS ${KokkosKernels_DIR}/../../libkokkoskernels.a
   AND NOT Kokkos_ENABLE_CUDA)
  add_test(NAME shared_kokkos
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/shared_kokkos.sh ${PROJECT_BINARY_DIR}
                   -DISOKERN_BUILD_PYTHON=${ISOKERN_BUILD_PYTHON} -DPython_EXECUTABLE=${Python_EXECUTABLE})
  set_tests_properties(shared_kokkos PROPERTIES TIMEOUT 300 ENVIRONMENT
                       "Kokkos_DIR=${Kokkos_DIR};KokkosKernels_DIR=${KokkosKernels_DIR}")
endif()
