// How close the results are, on the first backend. The others are held to its bits elsewhere.

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "matrices.hpp"
#include "validation/reference/linalg.hpp"

namespace isokern::linalg::test {
namespace {

template <class Real>
class Accuracy : public testing::Test {
 public:
  static constexpr double epsilon = std::numeric_limits<Real>::epsilon();

  struct Place {
    int n;
    std::size_t index, rows_before, entries_before;
  };

  /// Runs random matrices of every size to 70 and around each boundary between schedules, at
  /// several condition numbers, and calls `check(job, results, place, condition)` for each.
  template <class Check>
  void sweep(Operation operation, InvertOptions options, const Check& check) {
    std::vector<int> sizes(70);
    std::iota(sizes.begin(), sizes.end(), 1);
    sizes.insert(sizes.end(), {95, 96, 97, 127, 128, 129});
    if (options.method == Method::automatic)
      sizes.insert(sizes.end(), {144, 145, 191, 192, 193, 255, 256, 257});
    for (const double condition : sizeof(Real) == 8 ? Values{10, 1e6, 1e12} : Values{10, 1e4}) {
      Job<Real> job = random_job<Real>(operation, options.structure, sizes, condition);
      job.options = options;
      const Results<Real> results = runner.run(job);
      Place place{};
      for (const int n : sizes) {
        SCOPED_TRACE(testing::Message() << "n = " << n << ", condition " << condition);
        place.n = n;
        ASSERT_EQ(results.status[place.index], Status{});
        check(job, results, place, condition);
        place = {0, place.index + 1, place.rows_before + n, place.entries_before + n * n};
      }
    }
  }

  /// LAPACK's residual can be far below one rounding by luck, so sqrt(n) roundings are allowed on
  /// top. Its own test suite accepts 30 n.
  static void expect_lapacks_residual(double ours, int n, const Values& a, const Values& b) {
    EXPECT_LE(ours, 10 * residual(n, a, lapack_solve<Real>(n, a, b), b) + std::sqrt(n) * epsilon);
  }

  void check_inverses(InvertOptions options) {
    sweep(Operation::invert, options, [&](const auto& job, const auto& results, Place at, double) {
      const int n = at.n;
      const Values a = part(job.matrices, at.entries_before, n * n);
      const Values x = part(results.matrices, at.entries_before, n * n);
      // Any method bounds only one of A X - I and X A - I: gesv the first, getri and ours the
      // second.
      const Values unit = identity(n);
      expect_lapacks_residual(std::min(residual(n, a, x, unit), residual(n, x, a, unit)), n, a,
                              unit);
      const double ratio = results.condition[at.index] / (one_norm(n, a) * one_norm(n, x));
      EXPECT_TRUE(ratio >= 0.999 / n && ratio <= 1.001 * n) << ratio;
      for (int i = 0; options.structure == Structure::positive_definite && i < n * n; ++i) {
        ASSERT_EQ(x[i], x[i % n * n + i / n]);
      }
    });
  }

  void check_factors(Structure structure) {
    sweep(Operation::factor, {structure},
          [&](const auto& job, const auto& results, Place at, double condition) {
            const int n = at.n;
            const Values a = part(job.matrices, at.entries_before, n * n);
            const std::size_t start = at.rows_before * job.columns;
            const Values x = part(results.solutions, start, n * job.columns);
            const Values b = part(job.right_sides, start, n * job.columns);
            expect_lapacks_residual(residual(n, a, x, b), n, a, b);
            const auto expected = reference::log_determinant(n, a);
            EXPECT_EQ(results.sign[at.index], expected.sign);
            EXPECT_NEAR(results.log_magnitude[at.index], expected.log_magnitude,
                        4 * epsilon * (condition + std::abs(expected.log_magnitude)));
          });
  }

  Runner<Real> runner = backends<Real>().front();
};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(Accuracy, Reals);

TYPED_TEST(Accuracy, GeneralInverse) { this->check_inverses({}); }
TYPED_TEST(Accuracy, PositiveDefiniteInverse) {
  this->check_inverses({Structure::positive_definite});
}
TYPED_TEST(Accuracy, KokkosKernelsInverse) {
  this->check_inverses({Structure::general, Method::kokkos_kernels});
  this->check_inverses({Structure::positive_definite, Method::kokkos_kernels});
}
TYPED_TEST(Accuracy, GeneralFactors) { this->check_factors(Structure::general); }
TYPED_TEST(Accuracy, PositiveDefiniteFactors) { this->check_factors(Structure::positive_definite); }

TYPED_TEST(Accuracy, GaussianForms) {
  this->sweep(
      Operation::gaussian_forms, {Structure::positive_definite},
      [&](const auto& job, const auto& results, auto at, double condition) {
        const auto vector = [&](const auto& all) { return part(all, at.rows_before, at.n); };
        const Values b = part(job.matrices, at.entries_before, at.n * at.n);
        const auto forms = [&](const auto& left, double e) {
          return reference::gaussian_forms(vector(left), b, vector(job.c), vector(job.d), e);
        };
        const double e = job.e[at.index];
        const auto expected = forms(job.a, e);
        // The forms of a with a and of d with d bound that of a with d.
        const double scale = 1 + (e - expected.variance) + forms(job.d, 0).mean;
        const double tolerance = this->epsilon * condition * scale;
        EXPECT_NEAR(results.mean[at.index], expected.mean, tolerance);
        EXPECT_NEAR(results.variance[at.index], expected.variance, tolerance);
      });
}

TEST(LargeMatrix, InvertsAndSolvesAt2048OnEveryBackend) {
  constexpr int n = 2048;
  Engine engine(n);
  const Job<double> general{.sizes = {n}, .matrices = random_values(engine, n * n)};
  Job<double> definite = general;
  definite.operation = Operation::factor;
  definite.options.structure = Structure::positive_definite;
  definite.columns = 1;
  definite.right_sides = random_values(engine, n);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < j; ++i) definite.matrices[j * n + i] = definite.matrices[i * n + j];
    definite.matrices[j * n + j] += 60;
  }
  const Values first_columns = part(identity(n), 0, 8 * n);
  const double bound = 100 * std::numeric_limits<double>::epsilon();
  Values first;
  for (const auto& runner : backends<double>()) {
    const Values x = runner.run(general).matrices;
    if (first.empty()) first = x;
    EXPECT_TRUE(x == first) << runner.name;
    EXPECT_LT(residual(n, general.matrices, part(x, 0, 8 * n), first_columns), bound);
    EXPECT_LT(residual(n, definite.matrices, runner.run(definite).solutions, definite.right_sides),
              bound);
  }
}

}  // namespace
}  // namespace isokern::linalg::test
