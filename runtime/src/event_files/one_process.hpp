#pragma once

// Whether several inputs may be averaged, when the user has not said how to combine them.

#include <span>

#include "input.hpp"

namespace isokern::event_files {

/// How a refusal ends.
inline constexpr const char* choose_combination =
    "give --combine average if they are runs of one process after all, or --combine add if they "
    "are channels or different processes, whose cross sections add up";

/// From the normalised inputs: throws InputError if two are plainly not runs of one process, or if
/// nothing could show it.
void require_one_process(std::span<const Input> inputs);

}  // namespace isokern::event_files
