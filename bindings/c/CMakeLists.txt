# isokern::c, the C interface: a header and a source for each family. It is static, so that it shares
# one Kokkos with a caller that has its own.
add_library(isokern_c STATIC core.cpp gp.cpp growing.cpp linalg.cpp pixel.cpp sky.cpp unweight.cpp)
target_link_libraries(isokern_c PRIVATE isokern::runtime)
isokern_publish(c PUBLIC)

# isokern::c_files, the part that needs HDF5.
add_library(isokern_c_files STATIC bank_files.cpp)
target_link_libraries(isokern_c_files PUBLIC isokern::c PRIVATE isokern::bank_files)
add_library(isokern::c_files ALIAS isokern_c_files)
set_target_properties(isokern_c_files PROPERTIES EXPORT_NAME c_files)
install(TARGETS isokern_c_files EXPORT isokern)
