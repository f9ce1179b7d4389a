#pragma once

#include <string>

#include "jobs/pixel.hpp"

namespace isokern::checks {

/// The first way in which `results` differ from the plain references; empty if there is none.
/// Positions may differ by rounding, and all else not at all. `setup` must list its modules.
/// Only the events that `stride` divides are recomputed.
std::string audit(const jobs::PixelSetup& setup, const pixel::DigiTable& digis,
                  const pixel::LinkTable* links, const jobs::PixelResults& results,
                  std::int64_t stride = 1);

}  // namespace isokern::checks
