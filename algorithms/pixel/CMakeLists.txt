isokern_add_library(
  pixel
  SOURCES src/association.cpp src/charges.cpp src/clusters.cpp src/connections.cpp src/detector.cpp src/doublets.cpp
          src/duplicates.cpp src/fishbone.cpp src/fit.cpp src/hit_table.cpp src/hits.cpp
          src/module_ids.cpp src/ntuplets.cpp src/reconstruct.cpp src/selection.cpp src/unpack.cpp
  HOST_SOURCES src/check_arguments.cpp src/cms.cpp src/layer_graph.cpp src/presets.cpp src/readout_tables.cpp
               src/truth.cpp src/validation.cpp
  SIMD_SOURCES src/cpu/connect_gathered.cpp src/cpu/doublet_filter.cpp
               src/cpu/fit_in_lanes.cpp  src/cpu/label_sequential.cpp
  LINK isokern::core)
