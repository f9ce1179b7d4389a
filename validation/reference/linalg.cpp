#include "validation/reference/linalg.hpp"

#include <cmath>
#include <numeric>
#include <utility>

namespace isokern::reference {
namespace {

/// The rows of [A B], reduced until A is upper triangular.
struct Echelon {
  std::vector<std::vector<long double>> rows;
  int swaps = 0;

  Echelon(int n, std::span<const double> a, std::span<const double> b) : rows(n) {
    for (std::size_t i = 0; i < a.size(); ++i) rows[i % n].push_back(a[i]);
    for (std::size_t i = 0; i < b.size(); ++i) rows[i % n].push_back(b[i]);
    for (int k = 0; k < n; ++k) {
      for (int i = k + 1; i < n; ++i) {
        if (std::abs(rows[i][k]) <= std::abs(rows[k][k])) continue;
        std::swap(rows[i], rows[k]);
        ++swaps;
      }
      for (int i = k + 1; i < n; ++i) {
        const long double multiple = rows[i][k] / rows[k][k];
        for (std::size_t j = k; j < rows[i].size(); ++j) rows[i][j] -= multiple * rows[k][j];
      }
    }
  }
};

}  // namespace

std::vector<double> solve(int n, std::span<const double> a, std::span<const double> b) {
  const Echelon system(n, a, b);
  std::vector<double> solution;
  std::vector<long double> x(n);
  for (int column = n; solution.size() < b.size(); ++column) {
    for (int i = n - 1; i >= 0; --i) {
      long double rest = system.rows[i][column];
      for (int j = i + 1; j < n; ++j) rest -= system.rows[i][j] * x[j];
      x[i] = rest / system.rows[i][i];
    }
    solution.insert(solution.end(), x.begin(), x.end());
  }
  return solution;
}

std::vector<double> inverse(int n, std::span<const double> a) {
  std::vector<double> identity(a.size());
  for (int i = 0; i < n; ++i) identity[i * n + i] = 1;
  return solve(n, a, identity);
}

LogDeterminant log_determinant(int n, std::span<const double> a) {
  const Echelon system(n, a, {});
  long double sum = 0;
  double sign = system.swaps % 2 == 0 ? 1 : -1;
  for (int i = 0; i < n; ++i) {
    sum += std::log(std::abs(system.rows[i][i]));
    if (system.rows[i][i] < 0) sign = -sign;
  }
  return {static_cast<double>(sum), sign};
}

GaussianForms gaussian_forms(std::span<const double> a, std::span<const double> b,
                             std::span<const double> c, std::span<const double> d, double e) {
  const int n = static_cast<int>(a.size());
  std::vector<double> sum(b.begin(), b.end());
  for (int i = 0; i < n; ++i) sum[i * n + i] += c[i];
  const auto form = [&](std::span<const double> right) {
    return static_cast<double>(
        std::inner_product(a.begin(), a.end(), solve(n, sum, right).begin(), 0.0L));
  };
  return {form(d), e - form(a)};
}

}  // namespace isokern::reference
