isokern_add_library(
  unweight
  SOURCES src/unweighter.cpp
  HOST_SOURCES src/budget.cpp src/options.cpp src/partial.cpp src/sample.cpp src/snapshot.cpp
               src/statistics.cpp
  SIMD_SOURCES src/cpu/blocks.cpp
  LINK isokern::core)
