# isokern::runtime: whole jobs, with the backend chosen by name. Its headers include no Kokkos, so
# that code above it never passes through nvcc.
add_library(isokern_runtime STATIC src/backend.cpp src/bank.cpp src/call.cpp src/gp.cpp src/gp_fit.cpp
            src/gp_likelihood.cpp src/kept.cpp
            src/launcher.cpp src/linalg.cpp src/matrix_chunks.cpp src/pixel.cpp src/pixel_checks.cpp
            src/pixel_options.cpp src/pixel_quality.cpp src/pixel_results.cpp src/sky.cpp src/sky_inputs.cpp
            src/sky_plan.cpp src/sky_reuse.cpp
            src/growing.cpp src/unweight.cpp)
isokern_use_kokkos(isokern_runtime)
target_link_libraries(isokern_runtime PUBLIC isokern_headers PRIVATE isokern::isokern)
isokern_publish(runtime PUBLIC)
target_include_directories(isokern_headers INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
