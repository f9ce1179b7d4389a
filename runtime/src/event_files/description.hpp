#pragma once

// The cross sections of all inputs together, and what the output's header says of them.

#include <optional>

#include "io/lhe/header.hpp"
#include "placement.hpp"

namespace isokern::event_files {

/// From all events that were read.
CrossSection found_cross_section(const Survey& survey, const Selection& selection);

/// From the headers, unless one holds placeholders.
std::optional<CrossSection> stated_cross_section(const Survey& survey);

/// The processes of the output, with the cross sections that each of its files states.
std::vector<io::lhe::Process> written_processes(const Job& job, const Survey& survey,
                                                const Selection& selection);

/// A header for the file of that `number`, with those `processes`, from which a shower reads the
/// inputs' cross section.
io::lhe::Description describe(const Job& job, const Survey& survey, const Selection& selection,
                              const Placement& placement, std::size_t number,
                              std::vector<io::lhe::Process> processes);

}  // namespace isokern::event_files
