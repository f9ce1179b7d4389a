#pragma once

// The second pass over the text: the events that are kept, with their new weights.

#include <functional>

#include "io/output.hpp"
#include "selection.hpp"

namespace isokern::event_files {

/// Rank 0 writes the events of all ranks, in order. `scale` takes a kept weight to its XWGTUP.
void copy_events(const Request& request, const Survey& survey, const io::Spool<KeptRecord>& records,
                 const std::function<double(double)>& scale, io::Output& output);

}  // namespace isokern::event_files
