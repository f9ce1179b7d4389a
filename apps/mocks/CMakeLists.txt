# Generated inputs with known answers, the same on every machine: they use only core's random
# numbers and elementary functions.
isokern_add_app_library(mocks sky.cpp)
target_sources(isokern_mocks PRIVATE sensors.cpp)
target_sources(isokern_mocks PRIVATE unweight.cpp)
target_sources(isokern_mocks PRIVATE pixel.cpp)
