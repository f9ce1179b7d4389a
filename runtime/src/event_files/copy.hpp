#pragma once

// The second pass over the inputs: the events that are kept, with their new weights.

#include <cstdint>
#include <map>

#include "held_events.hpp"
#include "placement.hpp"

namespace isokern::event_files {

/// For LHEH5: the `pid` of each process.
using ProcessRows = std::map<std::int64_t, std::int64_t>;

/// On rank 0, `sink` gets the events of all ranks in the order of their places, on the calling
/// thread: as text, or as lheh5::pack gives them.
void copy_events(const Job& job, const Survey& survey, const Placement& placement,
                 const ProcessRows& process_rows, const EventSink& sink);

}  // namespace isokern::event_files
