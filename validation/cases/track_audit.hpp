#pragma once

#include <isokern/runtime/pixel.hpp>
#include <string>

namespace isokern::cases {

/// The first stage from doublets on in which one event of `results` differs from the plain
/// references; empty if there is none. Each stage is recomputed from the results of those before
/// it. Fits may differ by rounding, and all else not at all.
std::string wrong_track_stage(const runtime::PixelSetup& setup,
                              const runtime::PixelResults& results, std::int64_t event);

}  // namespace isokern::cases
