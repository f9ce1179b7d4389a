#pragma once

// Textbook elimination in long double, on one column-major n x n matrix.

#include <span>
#include <vector>

namespace isokern::reference {

/// The X with A X = B, for a column-major B of n rows. Not finite if A is singular.
std::vector<double> solve(int n, std::span<const double> a, std::span<const double> b);

std::vector<double> inverse(int n, std::span<const double> a);

struct LogDeterminant {
  double log_magnitude;
  double sign;
};
LogDeterminant log_determinant(int n, std::span<const double> a);

struct GaussianForms {
  double mean;      ///< a' (B + diag c)^-1 d
  double variance;  ///< e - a' (B + diag c)^-1 a
};
/// n is the length of `a`. All of `b` is read.
GaussianForms gaussian_forms(std::span<const double> a, std::span<const double> b,
                             std::span<const double> c, std::span<const double> d, double e);

}  // namespace isokern::reference
