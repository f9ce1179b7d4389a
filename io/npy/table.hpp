#pragma once

#include <string>

#include "io/source.hpp"
#include "io/table/binary_table.hpp"

namespace isokern::io {

/// The one table of a .npy file: an array of records, or one of two axes. It reads from the
/// descriptor in `extent`, which is the whole file.
BinaryTables npy_tables(const std::string& path, const Source::Extent& extent);

}  // namespace isokern::io
