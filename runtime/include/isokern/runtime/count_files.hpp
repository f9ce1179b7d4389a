#pragma once

// Pair counts in HDF5 files, as docs/saved-counts.md lays them out. Link isokern::count_files.

#include <isokern/sky/counts.hpp>
#include <string>

namespace isokern::count_files {

/// The attributes `format` and `version` of the files that are written.
inline constexpr const char* format = "isokern pair counts";
/// A file of a later version than this is refused.
inline constexpr int version = 1;

/// The bytes of the file. They depend on `counts` and the release of HDF5 alone.
std::string image(const sky::Counts& counts);

/// The file appears whole or not at all. Throws InvalidArgument if it cannot be created, and
/// std::system_error if it cannot be written.
void save(const sky::Counts& counts, const std::string& path);

/// Reads saved counts. Throws InvalidArgument, with the path and the cause, for a file of another
/// kind or a later version, and for a damaged one.
sky::Counts load(const std::string& path);

}  // namespace isokern::count_files
