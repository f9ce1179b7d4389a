# What `isokern demo`, `isokern validate`, the tests and the benchmarks share.
add_subdirectory(reference)
add_subdirectory(generators)
add_subdirectory(cases)

isokern_add_private_library(matrix_trial matrix_trial.cpp)
target_link_libraries(isokern_matrix_trial PUBLIC isokern_io isokern::runtime)

# Where tests and benchmarks find the public data: "validation/data.hpp".
add_library(isokern_data INTERFACE)
target_include_directories(isokern_data INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(isokern_data
                           INTERFACE ISOKERN_DEFAULT_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
