#pragma once

// A CPU tests twice as many candidates at once in float32. A block in which one of them is within
// rounding of a cut is tested again in float64, so the outcome is that of the plain search.

#include <isokern/core/detail/simd_level.hpp>

#include "../doublet_search.hpp"

namespace isokern::pixel::detail {

/// Does what `search.count` does for each of its inner hits.
ISOKERN_DECLARE_FOR_EACH_LEVEL(void count_by_filter(const LayerSearch& search);)

}  // namespace isokern::pixel::detail
