isokern_add_library(
  pixel
  SOURCES src/association.cpp src/clusters.cpp src/doublets.cpp src/hits.cpp src/module_ids.cpp
  HOST_SOURCES src/check_arguments.cpp src/presets.cpp
  SIMD_SOURCES src/cpu/label_sequential.cpp
  LINK isokern::core)
