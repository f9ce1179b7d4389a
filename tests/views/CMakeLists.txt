isokern_add_test(views KOKKOS SOURCES columns_test.cpp LINK isokern::isokern)
