#pragma once

#include <string>

#include "io/table/binary_table.hpp"

namespace isokern::io {

/// The tables of an HDF5 file: each compound dataset, each group's datasets of one axis, and each
/// array of two. Messages call it `path`. Links to other files are not followed.
BinaryTables hdf5_tables(const std::string& path, const std::string& name_to_open);

}  // namespace isokern::io
