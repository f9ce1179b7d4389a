# Finds Kokkos and KokkosKernels, unless an enclosing project has already provided them.

if(NOT TARGET Kokkos::kokkos)
  find_package(Kokkos QUIET)
endif()
if(NOT TARGET Kokkos::kokkoskernels)
  find_package(KokkosKernels QUIET)
endif()
if(TARGET Kokkos::kokkos AND NOT TARGET Kokkos::kokkoskernels)
  message(FATAL_ERROR "isokern found Kokkos in ${Kokkos_DIR}, but no KokkosKernels. "
                      "Put one that was built with it on CMAKE_PREFIX_PATH.")
elseif(NOT TARGET Kokkos::kokkos)
  message(
    FATAL_ERROR
      "isokern needs Kokkos and KokkosKernels, 3.4.01 or later, on CMAKE_PREFIX_PATH. On Debian, "
      "./bootstrap.sh provides them; elsewhere use a site module, Spack or conda-forge.")
endif()
if(Kokkos_VERSION AND Kokkos_VERSION VERSION_LESS 3.4.1)
  message(FATAL_ERROR "Kokkos ${Kokkos_VERSION} in ${Kokkos_DIR} is older than 3.4.01.")
endif()
if(Kokkos_ENABLE_PTHREAD) # Its name before 3.6.
  set(Kokkos_ENABLE_THREADS ON)
endif()
if(ISOKERN_REQUIRE_BACKEND AND NOT Kokkos_ENABLE_${ISOKERN_REQUIRE_BACKEND})
  message(FATAL_ERROR "The Kokkos in ${Kokkos_DIR} has no ${ISOKERN_REQUIRE_BACKEND} backend. "
                      "Put one that has on CMAKE_PREFIX_PATH, and use a new build folder.")
endif()
message(STATUS "isokern: Kokkos ${Kokkos_VERSION} with ${Kokkos_DEVICES}, in ${Kokkos_DIR}")
