#pragma once

// What every rank reads of every input: its header and its first events.

#include "survey.hpp"

namespace isokern::event_files {

/// Starts a survey with its inputs' headers and first events, the output's prologue, and the
/// seed. A file without events is left out if the job says how to combine the inputs, and else
/// throws InputError.
///
/// A seed that is not given is a digest of the unpacked headers and first events, 1 MiB of them in
/// all, whatever their line ends. Independent runs differ from their first event on; and with the
/// seed known so early, a gzip file need be unpacked only once.
Survey read_openings(const Job& job);

}  // namespace isokern::event_files
