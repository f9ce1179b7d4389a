isokern_add_library(gp SOURCES src/bank.cpp HOST_SOURCES src/block_simd.cpp src/planner.cpp src/model.cpp
                    LINK isokern::core)
