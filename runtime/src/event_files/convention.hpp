#pragma once

#include "input.hpp"

namespace isokern::event_files {

/// Sets `input.norm`, from the request or from what the file shows, and the factors, the cross
/// section and the attempts that follow from it.
/// Throws InputError if the file does not show it, or cannot have the one requested.
void normalise(const Request& request, Input& input);

}  // namespace isokern::event_files
