#pragma once

// Elementary functions of doubles for the user's own kernels, and for the host. They are the ones
// that the library uses, and have the same bits on every backend and under any contraction flags.
// On a CPU the thread must be in the default floating-point mode.

#include <isokern/core/detail/math.hpp>
#include <isokern/core/detail/strict_arithmetic.hpp>

namespace isokern::math {

using detail::atan2;
using detail::exp;
using detail::log;
using detail::SinCos;
using detail::sincos_degrees;

}  // namespace isokern::math
