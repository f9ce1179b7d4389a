#include "validation/reference/gp.hpp"

#include <cmath>
#include <cstddef>
#include <numbers>

namespace isokern::reference {
namespace {

using Real = long double;
using Matrix = std::vector<std::vector<Real>>;

// Replaces the columns after the first n by the solutions for them; returns log det.
Real solve(Matrix& system) {
  const std::size_t n = system.size();
  Real log_determinant = 0;
  for (std::size_t k = 0; k < n; ++k) {
    const Real pivot = system[k][k];
    log_determinant += std::log(pivot);
    for (Real& entry : system[k]) entry /= pivot;
    for (std::size_t i = 0; i < n; ++i) {
      if (i == k) continue;
      const Real factor = system[i][k];
      for (std::size_t j = k; j < system[i].size(); ++j) system[i][j] -= factor * system[k][j];
    }
  }
  return log_determinant;
}

}  // namespace

Real correlation(int smoothness, Real r) {
  const Real s = std::sqrt(static_cast<Real>(smoothness)) * r;
  switch (smoothness) {
    case 1: return std::exp(-s);
    case 3: return (1 + s) * std::exp(-s);
    case 5: return (1 + s + 5 * r * r / 3) * std::exp(-s);
    default: return std::exp(-r * r / 2);
  }
}

Posterior posterior(const Process& process, int dimensions, std::span<const double> inputs,
                    std::span<const double> values, std::span<const double> queries) {
  const auto covariance = [&](const double* a, const double* b) {
    Real square = 0;
    for (int d = 0; d < dimensions; ++d) square += (Real{a[d]} - b[d]) * (Real{a[d]} - b[d]);
    return process.variance * correlation(process.smoothness, std::sqrt(square) / process.length);
  };
  return posterior(covariance, process.mean, std::vector<Real>(values.size(), process.noise),
                   dimensions, inputs, values, queries);
}

Posterior posterior(const Covariance& covariance, Real mean, std::span<const Real> noise,
                    int dimensions, std::span<const double> inputs, std::span<const double> values,
                    std::span<const double> queries) {
  const std::size_t n = values.size();
  const std::size_t asked = queries.size() / dimensions;
  Matrix system(n);
  for (std::size_t i = 0; i < n; ++i) {
    const double* input = &inputs[i * dimensions];
    for (std::size_t j = 0; j < n; ++j) {
      system[i].push_back(covariance(input, &inputs[j * dimensions]));
    }
    system[i][i] += noise[i];
    system[i].push_back(Real{values[i]} - mean);
    for (std::size_t q = 0; q < asked; ++q) {
      system[i].push_back(covariance(input, &queries[q * dimensions]));
    }
  }
  const Matrix given = system;
  const Real log_determinant = solve(system);
  const auto form = [&](std::size_t left, std::size_t right) {
    Real sum = 0;
    for (std::size_t i = 0; i < n; ++i) sum += given[i][left] * system[i][right];
    return sum;
  };

  Posterior result;
  result.wide_log_likelihood =
      -(form(n, n) + log_determinant + n * std::log(2 * std::numbers::pi_v<Real>)) / 2;
  result.log_likelihood = static_cast<double>(result.wide_log_likelihood);
  for (std::size_t column = n + 1; column <= n + asked; ++column) {
    result.means.push_back(static_cast<double>(mean + form(column, n)));
    const double* query = &queries[(column - n - 1) * dimensions];
    result.variances.push_back(
        static_cast<double>(covariance(query, query) - form(column, column)));
  }
  return result;
}

}  // namespace isokern::reference
