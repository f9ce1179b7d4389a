# File formats. Nothing here includes Kokkos.
find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(cfitsio REQUIRED IMPORTED_TARGET cfitsio)

isokern_add_app_library(
  io
  cells.cpp columns.cpp csv.cpp layout.cpp lines.cpp output.cpp source.cpp table.cpp
  angle_columns.cpp angles.cpp catalogue.cpp catalogue_comments.cpp fits.cpp weight_column.cpp
  pixel_events.cpp pixel_geometry.cpp
  arrays.cpp dates.cpp matrices.cpp mats.cpp npy.cpp readings.cpp
  lhe_event.cpp lhe_header.cpp lhe_origin.cpp lhe_reader.cpp lhe_text.cpp)
target_link_libraries(isokern_io PUBLIC fmt::fmt PRIVATE ZLIB::ZLIB PkgConfig::cfitsio)
