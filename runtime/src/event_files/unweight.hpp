#pragma once

#include <isokern/runtime/event_files.hpp>
#include <list>
#include <string>

#include "io/output.hpp"

namespace isokern::event_files {

/// As the public call, but the caller commits the `outputs`. On rank 0 the first of them is open
/// for `path`; a split puts its own files in the place of that.
Report unweight_files(const Request& request, const std::string& path,
                      std::list<io::Output>& outputs);

}  // namespace isokern::event_files
