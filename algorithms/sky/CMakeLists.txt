isokern_add_library(
  sky
  SOURCES src/catalogue.cpp src/pair_counts.cpp src/patch_labels.cpp src/shared_points.cpp
  HOST_SOURCES src/bins.cpp src/box_filling.cpp src/estimators.cpp src/fold.cpp src/mismatch.cpp src/neighbours.cpp
               src/copy_gauge.cpp src/outline.cpp src/ranges.cpp src/rounded_bins.cpp
               src/pair_totals.cpp src/patch_agreement.cpp src/patches.cpp src/rounding.cpp src/space_count.cpp
               src/binned_pairs.cpp src/counts.cpp src/projections.cpp src/statistic.cpp
  SIMD_SOURCES src/cpu/space_schedule.cpp src/cpu/sphere_schedule.cpp
  LINK isokern::core)
