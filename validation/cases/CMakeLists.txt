# What `isokern validate` and `isokern demo` run, a file a family.
isokern_add_private_library(cases families.cpp gp.cpp linalg.cpp pixel.cpp pixel_audit.cpp sky.cpp
                        unweight.cpp)
target_link_libraries(
  isokern_cases PUBLIC isokern::runtime
  PRIVATE isokern_generators isokern_reference_pixel isokern_reference_sky isokern_reference_unweight
          fmt::fmt)
