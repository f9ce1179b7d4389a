#pragma once

// Gaussian-process regression from the textbook formulas, in long double.

#include <functional>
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
  long double wide_log_likelihood;  ///< Fine enough to take differences of.
};

/// Fits from scratch by Gaussian elimination. An input or a query is `dimensions` numbers.
Posterior posterior(const Process& process, int dimensions, std::span<const double> inputs,
                    std::span<const double> values, std::span<const double> queries);

/// The Matern or RBF correlation of Process at a distance of `r` lengths.
long double correlation(int smoothness, long double r);

/// Any covariance of two inputs.
using Covariance = std::function<long double(const double*, const double*)>;

/// The same with a `noise` for each reading.
Posterior posterior(const Covariance& covariance, long double mean,
                    std::span<const long double> noise, int dimensions,
                    std::span<const double> inputs, std::span<const double> values,
                    std::span<const double> queries);

}  // namespace isokern::reference
