#pragma once

#include <isokern/runtime/event_files.hpp>

#include "io/output.hpp"

namespace isokern::event_files {

/// As the public call, into an output that the caller closes and commits.
Report unweight_files(const Request& request, io::Output& output);

}  // namespace isokern::event_files
