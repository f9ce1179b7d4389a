# File formats. Nothing here includes Kokkos.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_path(ISOKERN_DATE_INCLUDE_DIR date/date.h REQUIRED)
pkg_check_modules(cfitsio REQUIRED IMPORTED_TARGET cfitsio)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_search_module(isokern_hdf5 REQUIRED IMPORTED_TARGET GLOBAL hdf5-serial>=1.10.7 hdf5>=1.10.7)

# What the libraries named *_files need is installed with them: text, and then HDF5.
add_library(isokern_event_io STATIC formats.cpp gzip.cpp output.cpp source.cpp temporary.cpp workers.cpp table/cells.cpp
            lhe/event.cpp lhe/header.cpp lhe/origin.cpp lhe/reader.cpp lhe/text.cpp)
target_include_directories(isokern_event_io PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(isokern_event_io PUBLIC isokern_headers fmt::fmt Threads::Threads PRIVATE ZLIB::ZLIB)
install(TARGETS isokern_event_io EXPORT isokern)

add_library(isokern_stored_io STATIC hdf5/stored_file.cpp lheh5/conversion.cpp lheh5/reader.cpp
            lheh5/table_reader.cpp lheh5/writer.cpp)
target_link_libraries(isokern_stored_io PUBLIC isokern_event_io PRIVATE PkgConfig::isokern_hdf5)
install(TARGETS isokern_stored_io EXPORT isokern)

isokern_add_private_library(
  io print.cpp
  table/binary_rows.cpp table/chunks.cpp table/columns.cpp table/csv.cpp table/ecsv.cpp table/labels.cpp
  table/layout.cpp table/options.cpp table/part.cpp table/part_parser.cpp table/roles.cpp table/row.cpp
  table/separator.cpp table/table.cpp
  fits/fits.cpp hdf5/tables.cpp
  npy/arrays.cpp npy/header.cpp npy/matrices.cpp npy/mats.cpp npy/npy.cpp npy/table.cpp
  catalogue/angle_columns.cpp catalogue/angle_names.cpp catalogue/angles.cpp catalogue/binary_file.cpp
  catalogue/catalogue.cpp catalogue/catalogue_comments.cpp catalogue/point_columns.cpp catalogue/point_row.cpp
  catalogue/quantity.cpp catalogue/selection.cpp catalogue/space_columns.cpp catalogue/weight_column.cpp
  readings/dates.cpp readings/gathered.cpp readings/parameters.cpp readings/queries.cpp readings/reading_columns.cpp
  readings/readings.cpp readings/sorter.cpp readings/time_cells.cpp readings/time_columns.cpp readings/time_scale.cpp
  pixel/event_store.cpp pixel/events.cpp pixel/geometry.cpp pixel/numbering.cpp pixel/other_columns.cpp
  pixel/pixel_rows.cpp pixel/trackml.cpp
  pixel/binary_input.cpp pixel/cabling.cpp pixel/calibration.cpp pixel/cells.cpp pixel/patatrack.cpp pixel/raw.cpp
  pixel/event_keys.cpp pixel/files.cpp pixel/hit_columns.cpp pixel/hit_events.cpp pixel/particles.cpp
  pixel/layer_pairs.cpp pixel/raw_events.cpp
  # What CMS's ids mean and a particle's eta, without the Kokkos that isokern::pixel would bring.
  $<TARGET_OBJECTS:isokern_pixel_host>)
target_include_directories(isokern_io SYSTEM PRIVATE ${ISOKERN_DATE_INCLUDE_DIR})
target_link_libraries(isokern_io PUBLIC isokern_event_io
                      PRIVATE PkgConfig::cfitsio PkgConfig::isokern_hdf5 PkgConfig::yaml)
