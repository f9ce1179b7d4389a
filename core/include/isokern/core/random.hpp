#pragma once

// Counter-based random numbers for the user's own kernels, and for the host. A number depends only
// on its seed, stream and index, so any thread of any backend can draw any item's.

#include <isokern/core/detail/random.hpp>
#include <isokern/core/detail/strict_arithmetic.hpp>

namespace isokern::random {

using detail::philox;
using detail::RandomBits;
using detail::uniform;

}  // namespace isokern::random
