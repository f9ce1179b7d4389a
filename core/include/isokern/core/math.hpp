#pragma once

// Elementary functions of doubles for the user's own kernels, and for the host. They are the ones
// that the library uses, and have the same bits on every backend and under any contraction flags.
// On a CPU the thread must be in the default floating-point mode.
//
// - `exp(x)` and `log(x)` are within 2 units in the last place. `exp` overflows to infinity and
//   underflows gradually to 0. `log` is -infinity at 0, and NaN below it.
// - `atan2(y, x)` of finite arguments is within 4 units in the last place, and 0 at the origin.
// - `sincos_degrees(degrees)` gives a `SinCos`, whose `sin` and `cos` are within 2 units in the
//   last place for |degrees| < 2^50. Multiples of 90 give exactly 0 and 1.

#include <isokern/core/detail/math.hpp>
#include <isokern/core/detail/strict_arithmetic.hpp>

namespace isokern::math {

using detail::atan2;
using detail::exp;
using detail::log;
using detail::SinCos;
using detail::sincos_degrees;

}  // namespace isokern::math
