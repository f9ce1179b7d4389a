#pragma once

// Lets a formula be written once for a double and for a SIMD vector of them.

#include <isokern/core/detail/math.hpp>
#include <isokern/pixel/types.hpp>

namespace isokern::pixel::detail {

/// `function` of the doubles in each lane of its arguments.
template <class Function, class Real, class... Others>
ISOKERN_INLINE Real lanewise(const Function& function, Real first, Others... others) {
  if constexpr (std::is_same_v<Real, double>) {
    return function(first, others...);
  } else {
    for (std::size_t lane = 0; lane < sizeof(Real) / sizeof(double); ++lane) {
      first[lane] = function(first[lane], others[lane]...);
    }
    return first;
  }
}

template <class Real>
ISOKERN_INLINE Real root_of(Real x) {
  return lanewise([](double value) { return sqrt(value); }, x);
}

}  // namespace isokern::pixel::detail
