#pragma once

#include <array>
#include <cstdint>
#include <isokern/sky/bins.hpp>
#include <vector>

#include "validation/reference/sky.hpp"

namespace isokern::reference {

/// `weight` and `patch` may be empty.
struct SpaceRows {
  std::vector<double> x;
  std::vector<double> y;
  std::vector<double> z;
  std::vector<double> weight;
  std::vector<std::int32_t> patch;
};

struct SpaceSums : PairSums {
  std::vector<double> separations;  ///< The sums of w1 w2 times r, s or rp.
};

/// Every pair of `first` and `second`, or within `first` if that is null, in long double. Only the
/// settings of `bins` are used. Rows of the patch `left_out` are skipped.
SpaceSums sum_pairs(const SpaceRows& first, const SpaceRows* second, const sky::Bins& bins,
                    int left_out = -1);

/// By Simpson's rule over ln(1 + z), in long double.
double comoving_distance(double redshift, double omega_m);

}  // namespace isokern::reference
