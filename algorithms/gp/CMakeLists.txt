isokern_add_library(gp SOURCES src/bank.cpp HOST_SOURCES src/arena_planner.cpp src/model.cpp
                    SIMD_SOURCES src/cpu/block.cpp LINK isokern::core)
