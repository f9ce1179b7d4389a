# isokern_host_kokkos is the second Kokkos of a CUDA build, which has only CPU backends. Its targets have
# the names of the first one's. So this folder is added before that is found, and keeps them to itself.

foreach(package Kokkos KokkosKernels)
  unset(${package}_DIR)
  find_package(Host${package} NAMES ${package} PATHS ${ISOKERN_HOST_KOKKOS} NO_DEFAULT_PATH QUIET)
  if(NOT Host${package}_FOUND)
    message(FATAL_ERROR "ISOKERN_HOST_KOKKOS is ${ISOKERN_HOST_KOKKOS}, which holds no ${package}.")
  endif()
  set(${package}_DIR ${Host${package}_DIR})
  unset(Host${package}_DIR CACHE)
endforeach()

# Both are in one process, where two shared ones would have the same names.
get_target_property(type Kokkos::kokkoscore TYPE)
if(Kokkos_ENABLE_CUDA OR NOT type STREQUAL STATIC_LIBRARY)
  message(FATAL_ERROR "ISOKERN_HOST_KOKKOS must be a static Kokkos without CUDA, and ${Kokkos_DIR} is not.")
endif()

# This definition would have the first Kokkos hand what uses this one to nvcc.
foreach(property INTERFACE_COMPILE_DEFINITIONS INTERFACE_LINK_OPTIONS)
  get_property(values TARGET Kokkos::kokkoscore PROPERTY ${property})
  string(REPLACE KOKKOS_DEPENDENCE ISOKERN_HOST_KOKKOS values "${values}")
  set_property(TARGET Kokkos::kokkoscore PROPERTY ${property} "${values}")
endforeach()

add_library(isokern_host_kokkos INTERFACE)
target_link_libraries(isokern_host_kokkos INTERFACE Kokkos::kokkoskernels Kokkos::kokkos)
