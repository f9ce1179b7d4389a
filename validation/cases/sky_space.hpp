#pragma once

#include "validation/cases/family.hpp"

namespace isokern::cases {

/// The sky family's cases in r, (s, mu) and (rp, pi).
std::vector<Validation> validations_in_space();

}  // namespace isokern::cases
