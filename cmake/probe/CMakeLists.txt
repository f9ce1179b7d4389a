# Tells choose_kokkos.sh, in site.sh, which Kokkos the user has provided. One that isokern cannot use
# is an error, and is not passed over.
cmake_minimum_required(VERSION 3.22)
project(probe LANGUAGES CXX)

# Relative paths were given from the project's own folder.
foreach(name CMAKE_PREFIX_PATH Kokkos_DIR Kokkos_ROOT KokkosKernels_DIR KokkosKernels_ROOT ISOKERN_HOST_KOKKOS)
  set(paths "")
  foreach(path IN LISTS ${name})
    cmake_path(ABSOLUTE_PATH path BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/../.. NORMALIZE)
    list(APPEND paths ${path})
  endforeach()
  if(paths)
    set(${name} ${paths} CACHE STRING "" FORCE)
  endif()
endforeach()

set(CMAKE_CXX_EXTENSIONS OFF)
find_package(Kokkos QUIET)
# Debian's binary package is nobody's choice: it has only the Serial backend.
if(Kokkos_FOUND AND NOT (Kokkos_DIR MATCHES "^(/usr)?/lib" AND Kokkos_DEVICES STREQUAL SERIAL))
  include(../Kokkos.cmake)
  list(JOIN Kokkos_DEVICES ", " devices)
  set(core ${Kokkos_DIR})
endif()
file(WRITE ${PROJECT_BINARY_DIR}/site.sh
     "site_core='${core}' site_kernels='${KokkosKernels_DIR}' site_version='${Kokkos_VERSION}'\n"
     "site_devices='${devices}' given_host='${ISOKERN_HOST_KOKKOS}'\n")
