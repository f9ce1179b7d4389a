isokern_add_test(pixel KOKKOS SOURCES chain_test.cpp library_test.cpp
                 LINK isokern::pixel isokern_checks isokern_mocks)
