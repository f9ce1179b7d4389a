#pragma once

// What the tests of statuses share: matrices in other units, and running them on every schedule.

#include <algorithm>
#include <cmath>

#include "validation/reference/linalg.hpp"
#include "variants.hpp"

namespace isokern::linalg::test {

/// Every size class of every schedule.
inline const std::vector<int> class_sizes = {2,  3,  4,  7,  8,  13, 17,  19,  22,
                                             27, 40, 45, 57, 70, 90, 100, 131, 195};

template <class Entry>
Values matrix_of(int n, const Entry& entry) {
  Values a(n * n);
  for (int k = 0; k < n * n; ++k) a[k] = entry(k % n, k / n);
  return a;
}

inline int size_of(const Values& a) { return static_cast<int>(std::lround(std::sqrt(a.size()))); }

/// Factors for the rows and columns of a matrix.
struct Units {
  Values rows;
  Values columns;

  [[nodiscard]] Values apply(const Values& a) const {
    const int n = size_of(a);
    return matrix_of(n, [&](int i, int j) { return rows[i] * a[j * n + i] * columns[j]; });
  }
};

template <class Real>
class Statuses : public testing::Test {
 public:
  static constexpr double epsilon = std::numeric_limits<Real>::epsilon();

  static Job<Real> job_of(const Variant& variant, const std::vector<Values>& matrices) {
    Job<Real> job{.operation = variant.operation, .options = variant.options};
    for (const Values& a : matrices) {
      job.sizes.push_back(size_of(a));
      job.matrices.insert(job.matrices.end(), a.begin(), a.end());
      job.a.insert(job.a.end(), job.sizes.back(), 1);
    }
    job.c = job.d = std::vector<Real>(job.a.size());
    job.e.resize(matrices.size());
    job.in_place = variant.operation != Operation::gaussian_forms;
    return job;
  }

  /// The results, which every backend and schedule must share.
  static Results<Real> run(const Job<Real>& job) {
    std::vector<Runner<Real>> runners = backends<Real>();
    if constexpr (sizeof(Real) == 8) {
      // Two threads that meet at every step are slow, so they take only small jobs.
      const bool suits_teams = job.options.method == Method::automatic &&
                               job.storage.triangle != Triangle::upper &&
                               job.matrices.size() < 2000;
      if (suits_teams) std::ranges::copy(team_schedules_on_host(), std::back_inserter(runners));
    }
    Results<Real> first = runners.front().run(job);
    for (const Runner<Real>& runner : std::span(runners).subspan(1)) {
      SCOPED_TRACE(runner.name);
      expect_same_bits(runner.run(job), first);
    }
    return first;
  }

  static std::ptrdiff_t count_ok(const Variant& variant, const std::vector<Values>& matrices) {
    return std::ranges::count(run(job_of(variant, matrices)).status, Status{});
  }

  /// Powers of two that span 60 digits, or 14 in float32.
  Values random_powers(int n) {
    Values powers = random_values(engine, n);
    for (double& x : powers) x = std::exp2(std::round(x * (sizeof(Real) == 8 ? 100 : 23)));
    return powers;
  }

  Units random_units(int n, Structure structure) {
    const Values rows = random_powers(n);
    return {rows, structure == definite ? rows : random_powers(n)};
  }

  /// Expects `ok`, and in the units of `plain` an inverse or solution within `tolerance`.
  static void expect_accurate(const Variant& variant, const std::vector<Values>& plain,
                              const std::vector<Units>& units, double tolerance) {
    std::vector<Values> scaled;
    Values row_units;
    for (std::size_t m = 0; m < plain.size(); ++m) {
      scaled.push_back(units[m].apply(plain[m]));
      row_units.insert(row_units.end(), units[m].rows.begin(), units[m].rows.end());
    }
    Job<Real> job = job_of(variant, scaled);
    job.a.assign(row_units.begin(), row_units.end());
    if (variant.operation == Operation::factor) {
      job.columns = 1;
      job.right_sides = job.a;
    }
    const Results<Real> results = run(job);
    std::size_t row = 0;
    std::size_t entry = 0;
    for (std::size_t m = 0; m < plain.size(); ++m) {
      const int n = job.sizes[m];
      SCOPED_TRACE(testing::Message() << variant.name << ", n = " << n);
      EXPECT_EQ(results.status[m], Status{});
      const Values ones(n, 1);
      Values expected;
      Values found;
      if (variant.operation == Operation::invert) {
        expected = reference::inverse(n, plain[m]);
        found = Units{units[m].columns, units[m].rows}.apply(part(results.matrices, entry, n * n));
      } else if (variant.operation == Operation::factor) {
        expected = reference::solve(n, plain[m], ones);
        found = part(results.solutions, row, n);
        for (int i = 0; i < n; ++i) found[i] *= units[m].columns[i];
      } else {
        expected = {reference::gaussian_forms(ones, plain[m], Values(n), ones, 0).variance};
        found = {results.variance[m]};
      }
      for (std::size_t i = 0; i < found.size(); ++i) found[i] -= expected[i];
      const int height = std::min(n, static_cast<int>(found.size()));
      EXPECT_LE(one_norm(height, found), tolerance * one_norm(height, expected));
      row += n;
      entry += n * n;
    }
  }

  Engine engine{12};
};
using Reals = testing::Types<float, double>;

}  // namespace isokern::linalg::test
