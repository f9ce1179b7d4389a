#pragma once

// Whether several inputs can share one output.

#include <span>

#include "input.hpp"

namespace isokern::event_files {

/// From the inputs' openings: throws InputError if their beams or weights differ, or if their PDFs
/// do and `request` does not say how to combine them.
void require_one_header(const Request& request, std::span<const Input> inputs);

/// From the normalised inputs: throws InputError if two are plainly not runs of one process, or if
/// nothing could show it.
void require_one_process(std::span<const Input> inputs);

}  // namespace isokern::event_files
