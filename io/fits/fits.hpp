#pragma once

#include <string>

#include "io/table/binary_table.hpp"

namespace isokern::io {

/// The binary and ASCII tables of the open file `descriptor`, which messages call `path`.
BinaryTables fits_tables(const std::string& path, int descriptor);

}  // namespace isokern::io
