#pragma once

#include <span>

#include "input.hpp"

namespace isokern::event_files {

/// For inputs that declare the same weight ids: throws InputError if two describe one differently.
/// Settings such as `muR=2` are compared by value, where both state them; descriptions without any
/// are compared word by word. Case, spacing and the form of a number do not count.
void require_same_descriptions(std::span<const Input> inputs);

}  // namespace isokern::event_files
