isokern_add_benchmark(pixel SOURCES pixel_bench.cpp raw_samples.cpp samples.cpp tracks_bench.cpp
                      LINK isokern::pixel isokern_cases isokern_io isokern_generators)
target_link_libraries(bench_pixel PRIVATE isokern_reference_pixel)
