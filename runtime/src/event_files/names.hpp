#pragma once

// The files that a job's names stand for.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace isokern::event_files {

/// The extensions of what is written, the usual one first.
inline constexpr std::string_view extensions[] = {"lhe", "xml", "h5", "hdf5", "lheh5"};

/// Whether the name asks for LHEH5, with or without .gz after that.
bool names_tables(const std::string& path);

/// `inputs`, with each folder replaced by the event files in it and below it, in the order of their
/// names: those that have the name of one, and those that hold Les Houches events under another.
/// Hidden ones are passed over. Throws InputError if a folder has none.
std::vector<std::string> with_folders_listed(std::span<const std::string> inputs);

/// The names of the `count` files into which `path` is split. Throws InvalidArgument if a file has
/// a name of that form and would not be replaced, since it would pass for one of them.
std::vector<std::string> split_names(const std::string& path, std::int64_t count);

/// Throws InvalidArgument if one of `outputs` is one of `inputs`, under any name.
void require_apart(std::span<const std::string> outputs, std::span<const std::string> inputs);

}  // namespace isokern::event_files
