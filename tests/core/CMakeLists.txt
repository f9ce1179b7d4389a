isokern_add_test(core KOKKOS SOURCES math_test.cpp primitives_test.cpp tile_test.cpp)
