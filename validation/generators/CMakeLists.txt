# Generated inputs with known answers, the same on every machine: they use only core's random
# numbers and elementary functions.
isokern_add_private_library(generators helices.cpp pixel.cpp raw.cpp sensors.cpp sky.cpp space.cpp unweight.cpp)
