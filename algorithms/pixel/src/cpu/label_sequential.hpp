#pragma once

#include <isokern/core/detail/simd_level.hpp>

#include "../label_job.hpp"

namespace isokern::pixel::detail {

/// The cells of the grid on which a host thread lays out a run. Larger runs use a hash table.
inline constexpr std::size_t grid_cells = std::size_t{1} << 20;

/// Labels, on one host thread, the runs that start in `digis`. `grid` has `grid_cells` unset cells,
/// of which only as many are touched as the largest run needs.
ISOKERN_DECLARE_FOR_EACH_LEVEL(void label_sequentially(const LabelJob& job, Range digis,
                                                       std::uint32_t* grid);)

}  // namespace isokern::pixel::detail
