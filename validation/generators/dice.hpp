#pragma once

#include <cstdint>
#include <isokern/core/detail/math.hpp>
#include <isokern/core/detail/random.hpp>

namespace isokern::generators {

/// One event's numbers.
struct Dice {
  std::uint64_t seed;
  std::uint64_t event;
  std::uint64_t thrown = 0;

  double uniform() { return detail::uniform(seed, event, thrown++); }
  int below(int count) { return static_cast<int>(uniform() * count); }
  /// Close to a Gaussian of width 1.
  double bell() {
    double sum = -1.5;
    for (int k = 0; k < 3; ++k) sum += uniform();
    return 2 * sum;
  }
  /// Exactly one, tails included.
  double normal() {
    const double size = detail::sqrt(-2 * detail::log(uniform()));
    return size * detail::sincos_degrees(360 * uniform()).cos;
  }
};

}  // namespace isokern::generators
