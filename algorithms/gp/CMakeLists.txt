isokern_add_library(gp SOURCES src/bank.cpp HOST_SOURCES src/cpu/block.cpp src/arena_planner.cpp src/model.cpp
                    LINK isokern::core)
