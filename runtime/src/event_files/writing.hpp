#pragma once

// The output's files: their headers, and their events as those arrive.

#include <list>
#include <string>
#include <vector>

#include "io/output.hpp"
#include "placement.hpp"

namespace isokern::event_files {

/// Writes the files and closes them. Returns their names. On rank 0 the first of `outputs` is open
/// for the job's; a split puts its own files in the place of that.
std::vector<std::string> write_files(const Job& job, const Survey& survey,
                                     const Selection& selection, const Placement& placement,
                                     std::list<io::Output>& outputs);

}  // namespace isokern::event_files
