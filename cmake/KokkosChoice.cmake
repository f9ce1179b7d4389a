# Takes what choose_kokkos.sh has left in the build folder, if bootstrap.sh or pip is building.

if(SKBUILD)
  set(given "")
  foreach(name CMAKE_CXX_COMPILER CMAKE_PREFIX_PATH Kokkos_DIR Kokkos_ROOT KokkosKernels_DIR
               KokkosKernels_ROOT ISOKERN_HOST_KOKKOS)
    string(REPLACE ";" "\\;" value "${${name}}")
    if(value)
      list(APPEND given "-D${name}=${value}")
    endif()
  endforeach()
  execute_process(
    COMMAND bash ${PROJECT_SOURCE_DIR}/cmake/choose_kokkos.sh ${PROJECT_BINARY_DIR}/deps ${PROJECT_BINARY_DIR}
            ${given}
    ERROR_VARIABLE said ECHO_ERROR_VARIABLE COMMAND_ERROR_IS_FATAL ANY)
  # pip hides all that a build prints, unless it fails.
  execute_process(COMMAND ${CMAKE_COMMAND} -E echo_append "${said}" OUTPUT_FILE /dev/tty ERROR_QUIET
                  RESULT_VARIABLE ignored)
endif()
include(${PROJECT_BINARY_DIR}/kokkos_choice.cmake OPTIONAL)

if(DEFINED chosen_gpu AND IS_DIRECTORY "$CACHE{Kokkos_DIR}")
  file(REAL_PATH "$CACHE{Kokkos_DIR}" asked)
  file(REAL_PATH "${Kokkos_DIR}" chosen)
  if(NOT asked STREQUAL chosen)
    message(FATAL_ERROR "bootstrap.sh has set this folder up for the Kokkos in ${chosen}. "
                        "For the one in ${asked}, give that option to bootstrap.sh, or use a new folder.")
  endif()
endif()
