isokern_add_test(warm KOKKOS SOURCES warm_test.cpp LINK isokern::isokern isokern_generators)
