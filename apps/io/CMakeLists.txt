# File formats. Nothing here includes Kokkos.
find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(cfitsio REQUIRED IMPORTED_TARGET cfitsio)

isokern_add_app_library(io cells.cpp columns.cpp csv.cpp layout.cpp lines.cpp output.cpp source.cpp
                        table.cpp)
target_link_libraries(isokern_io PUBLIC fmt::fmt PRIVATE ZLIB::ZLIB PkgConfig::cfitsio)
target_sources(isokern_io PRIVATE angles.cpp catalogue.cpp fits.cpp)
target_sources(isokern_io PRIVATE arrays.cpp dates.cpp matrices.cpp mats.cpp npy.cpp readings.cpp)
target_sources(isokern_io PRIVATE lhe_event.cpp lhe_header.cpp lhe_reader.cpp lhe_text.cpp)
target_sources(isokern_io PRIVATE event_store.cpp pixel_events.cpp pixel_geometry.cpp)
