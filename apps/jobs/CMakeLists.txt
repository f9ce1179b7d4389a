# The library on host arrays, with the backend chosen at run time. The headers are free of Kokkos
# (but for dispatch.hpp); the sources are the only ones in apps that include it.
isokern_add_app_library(jobs runtime.cpp sky.cpp)
isokern_use_kokkos(isokern_jobs)
target_link_libraries(isokern_jobs PRIVATE isokern::isokern)
target_sources(isokern_jobs PRIVATE gp.cpp linalg.cpp)
target_sources(isokern_jobs PRIVATE unweight.cpp)
target_sources(isokern_jobs PRIVATE pixel.cpp pixel_quality.cpp)
