#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#include "baselines/linalg.hpp"

namespace isokern::bench::linalg {

/// Stands for sizes that are log-uniform from 8 to 256.
inline constexpr int mixed = 0;

/// Random well-conditioned matrices, which a batch repeats. Those to be inverted have their large
/// entries in shuffled rows, so that every step must pivot, unless they are to need no pivots. Each
/// d is (B + diag c) x for a known x, so an answer is checked without solving anything.
template <class Real>
class Sample {
 public:
  std::vector<int> sizes;
  std::vector<Real> b, a, c, d;

  /// Keeps only the sizes in (above, up_to].
  Sample(Job job, int size, int above = 0, int up_to = std::numeric_limits<int>::max(),
         bool needs_pivots = true)
      : job_(job), needs_pivots_(needs_pivots) {
    const int count = size == mixed ? 256 : std::clamp((1 << 18) / (size * size), 1, 256);
    for (int i = 0; i < count; ++i) {
      const double spread = std::exp2(3 + 5 * (i + 0.5) / count);
      sizes.push_back(size == mixed ? static_cast<int>(std::lround(spread)) : size);
    }
    std::erase_if(sizes, [&](int n) { return n <= above || n > up_to; });
    std::ranges::shuffle(sizes, engine_);
    for (const int n : sizes) add(n);
  }

  [[nodiscard]] std::size_t outputs() const { return job_ == Job::mean ? sizes.size() : b.size(); }

  /// Whether `out` holds the sample's means, or inverses that take d back to x.
  [[nodiscard]] bool is_answered_by(std::span<const Real> out) const {
    std::size_t index = 0;
    std::size_t row = 0;
    std::size_t entry = 0;
    bool right = true;
    for (const int n : sizes) {
      const auto expect = [&](double found, double expected) {
        right &= std::abs(found - expected) <= 8 * n * std::numeric_limits<Real>::epsilon();
      };
      if (job_ == Job::mean) expect(out[index], dot(&a[row], 1, &x_[row], n));
      for (int i = 0; job_ == Job::inverse && i < n; ++i) {
        expect(dot(&out[entry + i], n, &d[row], n), x_[row + i]);
      }
      ++index;
      row += n;
      entry += n * n;
    }
    return right;
  }

 private:
  static double dot(const Real* left, int step, const Real* right, int n) {
    double sum = 0;
    for (int i = 0; i < n; ++i) sum += static_cast<double>(left[i * step]) * right[i];
    return sum;
  }

  Real* extend(std::vector<Real>& values, int count, Real lowest = -1) {
    std::uniform_real_distribution<Real> uniform(lowest, 1);
    for (int i = 0; i < count; ++i) values.push_back(uniform(engine_));
    return &values[values.size() - count];
  }

  void add(int n) {
    Real* matrix = extend(b, n * n);
    const Real* diagonal = extend(c, n, 0);
    const Real* x = extend(x_, n);
    extend(a, n);
    std::vector<int> rows(n);
    std::iota(rows.begin(), rows.end(), 0);
    if (job_ == Job::inverse && needs_pivots_) std::ranges::shuffle(rows, engine_);
    for (int j = 0; j < n; ++j) {
      for (int i = 0; job_ == Job::mean && i < j; ++i) matrix[j * n + i] = matrix[i * n + j];
      matrix[j * n + rows[j]] += n + 1;
    }
    for (int i = 0; i < n; ++i) {
      d.push_back(dot(matrix + i, n, x, n) + (job_ == Job::mean ? diagonal[i] * x[i] : 0));
    }
  }

  Job job_;
  bool needs_pivots_;
  std::mt19937_64 engine_{1};
  std::vector<Real> x_;
};

}  // namespace isokern::bench::linalg
