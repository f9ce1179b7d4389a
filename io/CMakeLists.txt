# File formats. Nothing here includes Kokkos.
find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(cfitsio REQUIRED IMPORTED_TARGET cfitsio)

# What isokern::event_files needs is installed with it.
add_library(isokern_event_io STATIC output.cpp source.cpp table/cells.cpp lhe/event.cpp lhe/header.cpp
            lhe/origin.cpp lhe/reader.cpp lhe/text.cpp)
target_include_directories(isokern_event_io PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(isokern_event_io PUBLIC isokern_headers fmt::fmt PRIVATE ZLIB::ZLIB)
install(TARGETS isokern_event_io EXPORT isokern)

isokern_add_private_library(
  io
  table/angle_columns.cpp table/angles.cpp table/catalogue.cpp table/catalogue_comments.cpp
  table/columns.cpp table/csv.cpp table/dates.cpp table/layout.cpp table/lines.cpp
  table/readings.cpp table/table.cpp table/weight_column.cpp
  fits/fits.cpp
  npy/arrays.cpp npy/matrices.cpp npy/mats.cpp npy/npy.cpp
  pixel/events.cpp pixel/geometry.cpp)
target_link_libraries(isokern_io PUBLIC isokern_event_io PRIVATE ZLIB::ZLIB PkgConfig::cfitsio)
