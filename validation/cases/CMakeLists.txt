# What `isokern validate` and `isokern demo` run, a file a family.
isokern_add_app_library(checks families.cpp gp.cpp linalg.cpp pixel.cpp pixel_audit.cpp sky.cpp
                        unweight.cpp)
target_link_libraries(
  isokern_checks PUBLIC isokern_jobs
  PRIVATE isokern_mocks isokern_reference_pixel isokern_reference_sky isokern_reference_unweight
          fmt::fmt)
