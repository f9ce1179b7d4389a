# The library with the backend chosen at run time. The headers are free of Kokkos (but for
# dispatch.hpp and pixel_copies.hpp); the sources are the only ones in apps that include it.
isokern_add_app_library(jobs bank.cpp gp.cpp linalg.cpp pixel.cpp pixel_quality.cpp runtime.cpp
                        sky.cpp unweight.cpp)
isokern_use_kokkos(isokern_jobs)
target_link_libraries(isokern_jobs PRIVATE isokern::isokern)
