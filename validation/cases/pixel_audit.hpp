#pragma once

#include <isokern/runtime/pixel.hpp>
#include <string>

namespace isokern::cases {

/// The first way in which `results` differ from the plain references; empty if there is none.
/// Positions and fits may differ by rounding, and all else not at all. `setup` must list its
/// modules. Only the events that `stride` divides are recomputed.
std::string audit(const runtime::PixelSetup& setup, const pixel::DigiTable& digis,
                  const pixel::LinkTable* links, const runtime::PixelResults& results,
                  std::int64_t stride = 1);

/// Likewise, for the stages that follow the hits.
std::string audit_from_hits(const runtime::PixelSetup& setup, const runtime::PixelResults& results,
                            std::int64_t stride = 1);

}  // namespace isokern::cases
