#pragma once

// Counter-based random numbers for the user's own kernels, and for the host. A number depends only
// on its seed, stream and index, so any thread of any backend can draw any item's.
//
// - `uniform(seed, stream, index)` is a double in (0, 1). Its arguments are 64-bit integers.
// - `philox(seed, stream, index)` gives the 128 bits of Philox4x32-10 as `RandomBits`, whose two
//   halves are `first` and `second`.

#include <isokern/core/detail/random.hpp>
#include <isokern/core/detail/strict_arithmetic.hpp>

namespace isokern::random {

using detail::philox;
using detail::RandomBits;
using detail::uniform;

}  // namespace isokern::random
