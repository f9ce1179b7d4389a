#pragma once

// Gaussian-process regression from the textbook formulas, in long double.

#include <span>
#include <vector>

namespace isokern::reference {

struct Process {
  int smoothness;  ///< Twice the Matern order (1, 3 or 5), or 0 for the RBF kernel.
  double variance;
  double length;
  double noise;
  double mean;
};

struct Posterior {
  std::vector<double> means;
  std::vector<double> variances;
  double log_likelihood;
};

/// Fits from scratch by Gaussian elimination. An input or a query is `dimensions` numbers.
Posterior posterior(const Process& process, int dimensions, std::span<const double> inputs,
                    std::span<const double> values, std::span<const double> queries);

}  // namespace isokern::reference
