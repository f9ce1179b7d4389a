#pragma once

#include <isokern/core/detail/math.hpp>

namespace isokern::sky {

/// In km/s; a redshift is cz over this.
inline constexpr double speed_of_light = 299792.458;
/// The highest redshift that is turned into a distance.
inline constexpr double max_redshift = 10'000;

/// The comoving distance in Mpc/h, in a flat universe of matter and a cosmological constant, within
/// 1e-14 of its size. `redshift` is from 0 to `max_redshift`, and `omega_m` from 0 to 1. It has the
/// same bits on every backend, and may be called in a kernel.
ISOKERN_INLINE double comoving_distance(double redshift, double omega_m) {
  namespace core = isokern::detail;
  // With u = 1 / sqrt(1 + z), it is 2 c / H0 times the integral up to 1 of 1 / sqrt(omega_m +
  // (1 - omega_m) u^6). No pole of that is nearer than u / 2, so Gauss's rule of 10 points is exact
  // to rounding over a step of u / 4.
  constexpr double nodes[] = {0.14887433898163122, 0.4333953941292472, 0.6794095682990244,
                              0.8650633666889845, 0.9739065285171717};
  constexpr double weights[] = {0.29552422471475287, 0.26926671930999635, 0.21908636251598204,
                                0.1494513491505806, 0.06667134430868814};
  const auto integrand = [&](double u) {
    const double cube = u * u * u;
    return 1 / core::sqrt(core::fma((1 - omega_m) * cube, cube, omega_m));
  };
  const double root = core::sqrt(1 + redshift);
  const double start = 1 / root;
  double sum = 0;
  for (double end = 1; true;) {
    const bool is_last = 0.75 * end <= start;
    // The first form is 1 - start, without the cancellation.
    const double rest = end == 1 ? redshift / (root * (1 + root)) : end - start;
    const double width = is_last ? rest : end / 4;
    const double middle = core::fma(width, -0.5, end);
    double step = 0;
    ISOKERN_UNROLL
    for (int k = 0; k < 5; ++k) {
      const double pair = integrand(core::fma(width, nodes[k] / 2, middle)) +
                          integrand(core::fma(width, -nodes[k] / 2, middle));
      step = core::fma(weights[k], pair, step);
    }
    sum = core::fma(width, step, sum);
    if (is_last) return speed_of_light / 100 * sum;
    end -= width;
  }
}

}  // namespace isokern::sky
