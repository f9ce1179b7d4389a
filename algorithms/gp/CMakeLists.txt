isokern_add_library(
  gp
  SOURCES src/bank.cpp src/filter/launches.cpp src/fit/dense_likelihood.cpp src/fit/filter_likelihood.cpp
          src/fit/fit.cpp
  HOST_SOURCES src/arena_planner.cpp src/expression.cpp src/expression_parser.cpp src/model.cpp src/models.cpp
               src/fit/settings.cpp src/query_plan.cpp src/state.cpp
  SIMD_SOURCES src/cpu/block.cpp src/cpu/dense_rows.cpp src/cpu/query_blocks.cpp
  LINK isokern::core isokern::linalg)

# A sum's loops are short and of no fixed length. GCC would copy each for every length that its
# arrays allow, which takes minutes and gains nothing. The root's targets compile them too.
set_source_files_properties(
  src/filter/launches.cpp src/fit/filter_likelihood.cpp src/fit/fit.cpp DIRECTORY . ${PROJECT_SOURCE_DIR}
  PROPERTIES COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fno-peel-loops;-fno-tree-loop-vectorize;-fno-unswitch-loops>")
