# What `isokern validate` and `isokern demo` run, a file a family. The objects serve either runtime.
add_library(isokern_cases_objects OBJECT families.cpp gp.cpp linalg.cpp pixel.cpp pixel_audit.cpp sky.cpp
                                         sky_space.cpp track_audit.cpp tracks.cpp unweight.cpp)
target_link_libraries(isokern_cases_objects PUBLIC isokern_generators isokern_reference_pixel isokern_reference_sky
                                                   isokern_reference_unweight fmt::fmt)

add_library(isokern_cases STATIC)
target_link_libraries(isokern_cases PUBLIC isokern_cases_objects isokern::runtime)
