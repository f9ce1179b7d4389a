#pragma once

#include "launch.hpp"
#include "options.hpp"

namespace isokern::cli {

/// Throws InvalidArgument unless this rank has the job of rank 0: the same version, command and
/// options, the same places for its outputs, and the same bytes in its inputs, whatever their
/// names. Ranks may differ in their backends and threads, which change no result. All ranks call
/// this within Communicator::together.
void require_same_job(const Launch& launch, const Options& options);

}  // namespace isokern::cli
