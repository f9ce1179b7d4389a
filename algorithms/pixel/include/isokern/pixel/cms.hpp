#pragma once

// What the ids of CMS's Phase-1 pixel detector say. Nothing here needs Kokkos.

#include <cstdint>
#include <isokern/pixel/raw_types.hpp>
#include <optional>

namespace isokern::pixel {

/// A module has 2 x 8 chips of 80 x 52 pixels.
inline constexpr int cms_chips = 16;
/// The 160 rows of a module, in cm.
inline constexpr Axis cms_rows{160, 80, true, 0.01, -0.81};
/// The 416 columns of a module, in cm.
inline constexpr Axis cms_cols{416, 52, false, 0.015, -3.24};
/// The errors, in cm, of a hit whose cluster touches the edge of its module.
inline constexpr float cms_row_error_at_edge = 0.005F;
/// The error along the columns, in cm, of a hit whose cluster touches the edge.
inline constexpr float cms_col_error_at_edge = 0.0085F;

/// 0 to 3 in the barrel, 4 to 6 in the forward discs and 7 to 9 in the backward ones. Nothing if
/// `det_id` is that of no pixel module.
std::optional<int> cms_layer(std::uint32_t det_id);

/// Where chip 0 to 15 of the module `det_id` lies, and how its words read. Its fed, link, roc and
/// module are left 0. Throws InvalidArgument if there is no such module or chip.
Chip cms_chip(std::uint32_t det_id, int chip);

}  // namespace isokern::pixel
