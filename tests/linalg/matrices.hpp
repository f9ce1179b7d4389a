#pragma once

// Seeded test matrices, column-major, and what LAPACK makes of them.

#include <random>
#include <span>
#include <vector>

#include "driver.hpp"

namespace isokern::linalg::test {

using Values = std::vector<double>;
using Engine = std::mt19937_64;

/// Uniform in (-1, 1).
Values random_values(Engine& engine, std::size_t count);

/// A dense matrix whose singular values fall geometrically from 1 to 1 / condition.
Values random_matrix(Engine& engine, int n, double condition, Structure structure);

/// A job with a random matrix of each size, and every other input that `operation` reads.
template <class Real>
Job<Real> random_job(Operation operation, Structure structure, const std::vector<int>& sizes,
                     double condition = 100);

/// `size` entries from `start` on, as doubles.
template <class Real>
Values part(const std::vector<Real>& values, std::size_t start, std::size_t size) {
  return {values.begin() + start, values.begin() + start + size};
}

double one_norm(int n, const Values& a);

/// |A X - B| / (|A| |X|) in the 1-norm, for a square A.
double residual(int n, const Values& a, const Values& x, const Values& b);

Values identity(int n);

/// The X with A X = B, by LAPACK's gesv in precision Real.
template <class Real>
Values lapack_solve(int n, const Values& a, const Values& b);

}  // namespace isokern::linalg::test
