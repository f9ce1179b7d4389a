#pragma once

// The second pass over the inputs: the events that are kept, with their new weights.

#include <cstdint>
#include <map>
#include <vector>

#include "frames.hpp"
#include "scale.hpp"

namespace isokern::event_files {

/// How events are written.
struct Rewriting {
  std::vector<Scale> scales;                          ///< For each file.
  std::map<std::int64_t, std::int64_t> process_rows;  ///< For LHEH5: the `pid` of each process.
};

/// On rank 0, `sink` gets the events of all ranks in the order of their places, on the calling
/// thread: as text, or as lheh5::pack gives them.
void copy_events(const Job& job, const Survey& survey, const Placement& placement,
                 const Rewriting& rewriting, const EventSink& sink);

}  // namespace isokern::event_files
