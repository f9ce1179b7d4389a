#pragma once

#include <isokern/core/math.hpp>
#include <isokern/core/random.hpp>
#include <vector>

namespace isokern::linalg::test {

/// Each function in turn, at a random argument. It is inlined, and so compiled as its caller is.
ISOKERN_INLINE double elementary_value(int i) {
  const double x = random::uniform(1, 0, i) - 0.5;
  const double y = random::uniform(1, 1, i);
  switch (i % 5) {
    case 0: return math::exp(x / y);
    case 1: return math::log(y);
    case 2: return math::atan2(y, x);
    case 3: return math::sincos_degrees(x / y).sin;
    default: return math::sincos_degrees(512 * x).cos;
  }
}

/// The first `size` of them, from a source that is compiled without contraction.
std::vector<double> uncontracted_values(int size);

}  // namespace isokern::linalg::test
