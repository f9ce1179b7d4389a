#pragma once

#include <isokern/core/detail/simd_level.hpp>

#include "../fit_job.hpp"
#include "../indexing.hpp"

namespace isokern::pixel::detail {

/// Fits `tracks`, of which those with equally many hits share the lanes of a SIMD vector.
ISOKERN_DECLARE_FOR_EACH_LEVEL(void fit_in_lanes(const FitJob& job, Range tracks);)

}  // namespace isokern::pixel::detail
