# What find_package(isokern) reads.

include(CMakePackageConfigHelpers)
set(destination ${CMAKE_INSTALL_LIBDIR}/cmake/isokern)

configure_package_config_file(cmake/isokernConfig.cmake.in isokernConfig.cmake
                              INSTALL_DESTINATION ${destination})
write_basic_package_version_file(isokernConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/isokernConfig.cmake
              ${PROJECT_BINARY_DIR}/isokernConfigVersion.cmake DESTINATION ${destination})
install(EXPORT isokern NAMESPACE isokern:: FILE isokernTargets.cmake DESTINATION ${destination})
