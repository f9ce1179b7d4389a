# What `isokern validate` and `isokern demo` run, a file a family.
isokern_add_app_library(checks families.cpp sky.cpp)
target_link_libraries(isokern_checks PUBLIC isokern_jobs PRIVATE isokern_mocks isokern_reference_sky fmt::fmt)
target_sources(isokern_checks PRIVATE gp.cpp linalg.cpp)
target_sources(isokern_checks PRIVATE unweight.cpp)
target_link_libraries(isokern_checks PRIVATE isokern_reference_unweight)
target_sources(isokern_checks PRIVATE pixel.cpp pixel_audit.cpp)
target_link_libraries(isokern_checks PRIVATE isokern_reference_pixel)
