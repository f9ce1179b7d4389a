# isokern::c, the C interface: a header and a source for each family. It is static, so that it shares
# one Kokkos with a caller that has its own, and holds the jobs, which are not installed themselves.
add_library(isokern_c_objects OBJECT core.cpp gp.cpp linalg.cpp pixel.cpp sky.cpp unweight.cpp)
target_include_directories(isokern_c_objects PRIVATE include ${PROJECT_SOURCE_DIR}/apps)
target_link_libraries(isokern_c_objects PRIVATE isokern_headers)

add_library(isokern_c STATIC $<TARGET_OBJECTS:isokern_c_objects> $<TARGET_OBJECTS:isokern_jobs>)
set_target_properties(isokern_c PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(isokern_c PRIVATE isokern::isokern)
isokern_publish(c INTERFACE)
