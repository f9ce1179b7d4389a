# What an installation holds for other builds. First, what find_package(isokern) reads.

include(CMakePackageConfigHelpers)
set(destination ${CMAKE_INSTALL_LIBDIR}/cmake/isokern)

include(cmake/KokkosIdentity.cmake)
isokern_kokkos_identity(kokkos_identity)
configure_package_config_file(cmake/isokernConfig.cmake.in isokernConfig.cmake
                              INSTALL_DESTINATION ${destination})
write_basic_package_version_file(isokernConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/KokkosIdentity.cmake ${PROJECT_BINARY_DIR}/isokernConfig.cmake
              ${PROJECT_BINARY_DIR}/isokernConfigVersion.cmake DESTINATION ${destination})
install(EXPORT isokern NAMESPACE isokern:: FILE isokernTargets.cmake DESTINATION ${destination})

# What pkg-config reads, for C and Fortran programs that are built without CMake.
if(ISOKERN_BUILD_APPS)
  set(own_libraries c runtime distributed gp linalg pixel sky unweight core)
  if(ISOKERN_BUILD_FORTRAN)
    list(PREPEND own_libraries fortran)
  endif()
  list(TRANSFORM own_libraries PREPEND -lisokern_)
  list(JOIN own_libraries " " own_libraries)
  set(runtime_libraries "-lstdc++ -lm -ldl")
  if(Kokkos_ENABLE_OPENMP)
    string(APPEND runtime_libraries " -fopenmp")
  endif()
  if(Kokkos_ENABLE_CUDA)
    find_package(CUDAToolkit REQUIRED)
    string(APPEND runtime_libraries " -L${CUDAToolkit_LIBRARY_DIR} -L${CUDAToolkit_LIBRARY_DIR}/stubs"
           " -Wl,-rpath,${CUDAToolkit_LIBRARY_DIR} -lcudart")
    if(TARGET CUDA::cuda_driver)
      string(APPEND runtime_libraries " -Wl,--push-state,--as-needed -lcuda -Wl,--pop-state")
    endif()
  endif()
  file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  configure_file(cmake/isokern.pc.in isokern.pc @ONLY)
  configure_file(cmake/isokern-files.pc.in isokern-files.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/isokern.pc ${PROJECT_BINARY_DIR}/isokern-files.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()

# The headers and libraries are of no use without their own Kokkos, which no Debian package has.
if(ISOKERN_BUNDLE_KOKKOS)
  get_filename_component(kokkos_prefix ${Kokkos_DIR}/../../.. ABSOLUTE)
  install(DIRECTORY ${kokkos_prefix}/ DESTINATION ${CMAKE_INSTALL_LIBDIR}/isokern/kokkos)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The isokern project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
endif()
