# isokern::c, the C interface: a header and a source for each family. It is static, so that it shares
# one Kokkos with a caller that has its own.
add_library(isokern_c STATIC core.cpp gp.cpp growing.cpp linalg.cpp pixel.cpp sky.cpp unweight.cpp)
target_link_libraries(isokern_c PRIVATE isokern::runtime)
isokern_publish(c PUBLIC)
