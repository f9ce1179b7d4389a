isokern_add_library(
  pixel
  SOURCES src/association.cpp src/clusters.cpp src/doublets.cpp src/hits.cpp src/module_ids.cpp
          src/hit_table.cpp src/unpack.cpp
  HOST_SOURCES src/check_arguments.cpp src/presets.cpp src/readout_tables.cpp
               src/truth.cpp src/validation.cpp
  SIMD_SOURCES src/cpu/label_sequential.cpp
  LINK isokern::core)
