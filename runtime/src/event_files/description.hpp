#pragma once

// The cross sections of all inputs together, and what the output's header says of them.

#include <optional>

#include "io/lhe/header.hpp"
#include "scale.hpp"

namespace isokern::event_files {

/// From all events that were read.
CrossSection found_cross_section(const Survey& survey, const Selection& selection);

/// From the headers, unless one holds placeholders.
std::optional<CrossSection> stated_cross_section(const Survey& survey);

/// A header from which a shower reads the inputs' cross section.
io::lhe::Description describe(const Request& request, const Survey& survey,
                              const Selection& selection, const Scale& scale);

}  // namespace isokern::event_files
