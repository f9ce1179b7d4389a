// The same bits everywhere, statuses, storage, and refused arguments.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <isokern/core/error.hpp>

#include "variants.hpp"

namespace isokern::linalg::test {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

/// Spoils every third matrix, in turn with a NaN, an infinity, a zero row, an overflow, a
/// small row and column, a repeated row and column, a column of its own, and the ties and signed
/// zeros of small integers.
template <class Real>
void spoil(Job<Real>& job) {
  Engine engine(3);
  Real* a = job.matrices.data();
  for (std::size_t index = 0; index < job.sizes.size(); ++index) {
    const int n = job.sizes[index];
    const int row = n == 0 ? 0 : static_cast<int>(engine() % n);
    for (int i = 0; index % 3 == 0 && i < n * n; ++i) {
      const bool on_line = i % n == row || i / n == row;
      switch (index / 3 % 8) {
        case 0: a[i] = i == row ? -nan : a[i]; break;
        case 1: a[i] = i == row ? infinity : a[i]; break;
        case 2: a[i] = on_line ? 0 : a[i]; break;
        case 3: a[i] *= std::numeric_limits<Real>::max(); break;
        case 4: a[i] *= on_line ? Real(1e-9) : 1; break;
        case 5: a[i] = a[i / n % std::max(n - 1, 1) * n + i % n % std::max(n - 1, 1)]; break;
        case 6: a[i] *= i / n == row ? 3 : 1; break;
        default: a[i] = i % n == i / n ? 1 : std::round(a[i] * 3 * std::sqrt(n));
      }
    }
    a += n * n;
  }
}

template <class Real>
void expect_agreement(const std::vector<Runner<Real>>& runners, const std::vector<int>& sizes,
                      std::span<const Variant> wanted = variants) {
  const Runner<Real> first = backends<Real>().front();
  for (const Variant& variant : wanted) {
    Job<Real> job = job_for<Real>(variant, sizes);
    spoil(job);
    job.in_place = variant.operation != Operation::gaussian_forms && sizes.size() % 2 == 0;
    const Results<Real> expected = first.run(job);
    for (const Runner<Real>& runner : runners) {
      SCOPED_TRACE(runner.name + ", " + variant.name + ", first size " + std::to_string(sizes[0]));
      expect_same_bits(runner.run(job), expected);
    }
  }
}

std::vector<int> shuffled_sizes(int up_to, int copies, const std::vector<int>& more = {}) {
  std::vector<int> sizes = more;
  for (int i = 0; i < (up_to + 1) * copies; ++i) sizes.push_back(i / copies);
  std::shuffle(sizes.begin(), sizes.end(), Engine(1));
  return sizes;
}

template <class Real>
class Bits : public testing::Test {};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(Bits, Reals);

TYPED_TEST(Bits, AreTheSameOnEveryBackend) {
  const std::vector<int> large = {95,  96,  97,  127, 128, 129, 130, 144, 145, 159,
                                  160, 191, 192, 193, 222, 223, 224, 257, 300};
  const auto runners = backends<TypeParam>();
  expect_agreement(runners, shuffled_sizes(70, 2, large), std::span(variants).first(5));
  expect_agreement(runners, shuffled_sizes(40, 1), std::span(variants).last(2));
  for (const int n : {1, 4, 7, 16, 24, 32, 40, 64, 129, 200}) {
    expect_agreement(runners, std::vector(n > 32 ? 4 : 67, n), std::span(variants).first(5));
  }
}

// Every kernel on few matrices: the one to run under a GPU's race checker.
TYPED_TEST(Bits, AreTheSameInEachSizeClass) {
  expect_agreement(backends<TypeParam>(),
                   {5, 8, 3, 13, 16, 17, 19, 22, 27, 40, 45, 57, 70, 90, 100, 131, 195},
                   std::span(variants).first(5));
  expect_agreement(backends<TypeParam>(), {5, 13, 40}, std::span(variants).last(2));
}

TYPED_TEST(Bits, AreTheSameAtTheEdgesOfTheSizeClasses) {
  std::vector<int> sizes;
  for (const int edge : {4, 8, 9, 16, 18, 20, 24, 32, 40, 48, 64, 72, 96, 128, 141, 269}) {
    sizes.insert(sizes.end(), {edge, edge + 1});
  }
  expect_agreement(backends<TypeParam>(), sizes, std::span(variants).first(5));
}

// A GPU seeks the pivots of each of these in another way.
TYPED_TEST(Bits, AreTheSameForVeryLargeMatrices) {
  const auto runners = backends<TypeParam>();
  if (runners.back().name != "Cuda") GTEST_SKIP() << "needs a GPU";
  Engine engine(1);
  for (const int n : {600, 1030, 2050, 4100}) {
    const Values values = random_values(engine, n * n);
    for (const Operation operation : {Operation::invert, Operation::factor}) {
      SCOPED_TRACE(n);
      Job<TypeParam> job{.operation = operation, .sizes = {n}};
      job.matrices.assign(values.begin(), values.end());
      job.columns = operation == Operation::factor ? 1 : 0;
      job.right_sides.assign(n * job.columns, 1);
      const Results<TypeParam> expected = runners.front().run(job);
      ASSERT_FALSE(expected.status[0].failed());
      expect_same_bits(runners.back().run(job), expected);
    }
  }
}

TEST(PlainSchedule, GivesTheSameBits) {
  const auto sizes = shuffled_sizes(34, 2, {47, 64, 65, 100, 129, 200});
  expect_agreement(plain_backends<double>(false), sizes, variants);
  expect_agreement(plain_backends<float>(false), sizes, variants);
  expect_agreement(plain_backends<double>(true), shuffled_sizes(11, 2, {17}),
                   std::span(variants).first(5));
}

TEST(TeamSchedules, GiveTheSameBitsOnAHost) {
  const auto runners = team_schedules_on_host();
  if (runners.empty()) GTEST_SKIP() << "needs two OpenMP threads and a build without CUDA";
  expect_agreement(runners, shuffled_sizes(11, 2, {15, 16, 17, 18, 24, 33, 34, 45}),
                   std::span(variants).first(5));
}

/// Packed column-major matrices, laid out as `storage` says. 0 columns is square.
template <class Real>
std::vector<Real> lay_out(const std::vector<int>& sizes, int columns, const Storage& storage,
                          const std::vector<Real>& from) {
  std::vector<Real> to(storage.stride == 0 ? from.size() : sizes.size() * storage.stride,
                       unwritten);
  const bool by_rows = storage.layout == Layout::row_major;
  std::size_t packed = 0;
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    const int n = sizes[index];
    const int across = columns != 0 ? columns : n;
    const std::size_t start = storage.stride != 0 ? index * storage.stride : packed;
    const std::size_t natural = by_rows ? across : n;
    const std::size_t leading =
        storage.leading_dimension != 0 ? storage.leading_dimension : natural;
    for (int k = 0; k < n * across; ++k, ++packed) {
      to[start + (by_rows ? k % n * leading + k / n : k / n * leading + k % n)] = from[packed];
    }
  }
  return to;
}

TEST(Storage, ChangesNoBitAndPaddingIsUntouched) {
  const std::vector<Storage> storages = {{Layout::row_major},
                                         {Layout::column_major, 197, 197 * 195 + 5},
                                         {Layout::row_major, 196, 196 * 195},
                                         {Layout::column_major, 0, 195 * 195}};
  for (const std::vector<int>& sizes : {std::vector{9, 2, 195, 30, 50, 0}, std::vector(9, 6)}) {
    for (const Variant& variant : variants) {
      const Job<double> packed = job_for<double>(variant, sizes);
      const Results<double> plain = backends<double>().front().run(packed);
      for (std::size_t s = 0; s < storages.size(); ++s) {
        Job<double> job = packed;
        Results<double> expected = plain;
        job.storage = storages[s];
        job.in_place = s % 2 == 0 && !plain.matrices.empty();
        job.matrices = lay_out(sizes, 0, job.storage, packed.matrices);
        if (!plain.matrices.empty()) {
          expected.matrices = lay_out(sizes, 0, job.storage, plain.matrices);
        }
        if (job.columns != 0) {
          job.right_storage = storages[s];
          job.right_sides = lay_out(sizes, job.columns, job.storage, packed.right_sides);
          expected.solutions = lay_out(sizes, job.columns, job.storage, plain.solutions);
        }
        for (const auto& runner : backends<double>()) {
          SCOPED_TRACE(runner.name + ", " + variant.name + ", storage " + std::to_string(s));
          expect_same_bits(runner.run(job), expected);
        }
      }
    }
  }
}

/// A CPU inverts small matrices a vector at a time, with code for each size and layout. The first
/// vectors here are sound, the next have ties among their pivots, and the rest have some spoiled.
template <class Real>
Job<Real> job_for_lanes(const Variant& variant, int n) {
  constexpr int lanes = 16;
  Job<Real> job = job_for<Real>(variant, std::vector(6 * lanes + 3, n));
  const std::vector<Real> sound = job.matrices;
  spoil(job);
  std::copy_n(sound.begin(), 3 * lanes * n * n, job.matrices.begin());
  Engine engine(n);
  for (int i = lanes * n * n; variant.options.structure == general && i < 3 * lanes * n * n; ++i) {
    job.matrices[i] = static_cast<Real>(engine() % 5) - 2;
  }
  return job;
}

TYPED_TEST(Bits, OfSmallMatricesAreThePlainOnesInEveryStorage) {
  const auto plain = plain_backends<TypeParam>(false).front();
  const auto runners = backends<TypeParam>();
  for (const int n : {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 17, 21, 33}) {
    const Storage storages[] = {{},
                                {Layout::row_major},
                                {Layout::column_major, n + 1, n * (n + 1)},
                                {Layout::row_major, n + 2, n * (n + 2)},
                                {Layout::row_major, 0, n * n + 3}};
    for (const Variant& variant : std::span(variants).first(3)) {
      const Job<TypeParam> packed = job_for_lanes<TypeParam>(variant, n);
      for (const Storage& storage : storages) {
        Job<TypeParam> job = packed;
        job.storage = storage;
        job.matrices = lay_out(job.sizes, 0, storage, packed.matrices);
        for (const bool in_place : {false, true}) {
          job.in_place = in_place;
          if (in_place && variant.options.structure == definite)
            job.storage.triangle = Triangle::upper;
          const Results<TypeParam> expected = plain.run(job);
          for (const auto& runner : runners) {
            SCOPED_TRACE(testing::Message()
                         << runner.name << ", " << variant.name << ", n = " << n << ", storage "
                         << &storage - storages << ", in place " << in_place);
            expect_same_bits(runner.run(job), expected);
          }
        }
      }
    }
  }
}

/// Calls `check(invert)` with each backend's and method's `invert(sizes, values, structure)`.
template <class Check>
void for_each_method(const Check& check) {
  for (const auto& runner : backends<double>()) {
    for (const Method method : methods) {
      SCOPED_TRACE(runner.name + (method == Method::automatic ? "" : ", KokkosKernels"));
      check([&](const std::vector<int>& sizes, const Values& values, Structure structure) {
        return runner.run({.options = {structure, method}, .sizes = sizes, .matrices = values});
      });
    }
  }
}

TEST(Inverse, PivotsPastZerosOnTheDiagonal) {
  for_each_method([](const auto& invert) {
    const auto results = invert({2, 3}, {0, -3, 2, 0, 1, 1, 0, 1, 1, 1, 0, 1, 1}, general);
    EXPECT_TRUE(same_bits(results.matrices, {0, 0.5, -1.0 / 3, 0, 0, 1, -1, 1, -1, 1, -1, 1, 0}));
    EXPECT_EQ(results.status, std::vector(2, Status{}));
  });
}

TEST(Inverse, AFailureIsThatMatrixsAlone) {
  for_each_method([](const auto& invert) {
    const auto results = invert(
        {2, 2, 2, 2, 2, 1},
        {2, 0, 0, 4, 1, 1, 1, 1, nan, nan, nan, nan, 1, 0, 0, infinity, 0, 2, 4, 0, 0}, general);
    EXPECT_EQ(results.status, (std::vector<Status>{{},
                                                   {Outcome::singular, 1},
                                                   {Outcome::not_finite, 0},
                                                   {Outcome::not_finite, 1},
                                                   {},
                                                   {Outcome::singular, 0}}));
    Values expected(21, nan);
    std::ranges::copy(Values{0.5, 0, 0, 0.25}, expected.begin());
    std::ranges::copy(Values{0, 0.25, 0.5, 0}, expected.begin() + 16);
    EXPECT_TRUE(same_bits(results.matrices, expected));
    EXPECT_TRUE(same_bits(results.condition, {4, nan, nan, nan, 4, nan}));
  });
}

TEST(Inverse, TellsIndefiniteOverflowingAndNearlySingularApart) {
  for_each_method([](const auto& invert) {
    EXPECT_EQ(invert({2}, {1, 2, 2, 1}, definite).status[0],
              (Status{Outcome::not_positive_definite, 1}));
    EXPECT_EQ(invert({2}, {1e-200, 0, 1, 1e-200}, general).status[0],
              (Status{Outcome::not_finite, 2}));
    const auto nearly = invert({2}, {1, 1, 1, 1 + 0x1p-52}, general);
    EXPECT_EQ(nearly.status[0], (Status{Outcome::nearly_singular, 0}));
    EXPECT_EQ(nearly.matrices[3], 0x1p52);
    // Singular, but rounding leaves the last pivot just off zero.
    for (const int n : {3, 10, 40, 150}) {
      Engine engine(n);
      Values a = random_values(engine, n * n);
      for (int i = 0; i < n; ++i) a[i] = a[n + i] / 3 - a[2 * n + i];
      EXPECT_NE(invert({n}, a, general).status[0].outcome, Outcome::ok) << n;
    }
  });
}

TEST(Inverse, AWorkspaceKeepsNothingAndStopsGrowing) {
  for_each_method([](const auto& invert) {
    const std::vector<int> sizes = {2, 2, 140};
    const std::size_t bytes = invert(sizes, Values(8 + 140 * 140, nan), general).workspace_bytes;
    Values a = {2, 1, 1, 2, 1, 0, 0, 1};
    std::ranges::copy(identity(140), std::back_inserter(a));
    const auto results = invert(sizes, a, general);
    std::ranges::copy(Values{2.0 / 3, -1.0 / 3, -1.0 / 3, 2.0 / 3}, a.begin());
    for (std::size_t i = 0; i < a.size(); ++i) ASSERT_DOUBLE_EQ(results.matrices[i], a[i]);
    EXPECT_EQ(results.workspace_bytes, bytes);
  });
}

TEST(Inverse, ManyCopiesAreAllEqual) {
  for (const auto& [n, count] : {std::pair(2, 300'000), std::pair(64, 10'240)}) {
    Job<float> job = job_for<float>(variants[0], {n});
    const std::vector<float> one = job.matrices;
    const std::vector<float> expected = backends<float>().front().run(job).matrices;
    job.sizes.assign(count, n);
    job.in_place = true;
    for (int i = 1; i < count; ++i) job.matrices.insert(job.matrices.end(), one.begin(), one.end());
    for (const auto& runner : backends<float>()) {
      const auto results = runner.run(job);
      EXPECT_TRUE(results.status == std::vector(count, Status{}));
      for (int i = 0; i < count; ++i) {
        ASSERT_TRUE(std::equal(expected.begin(), expected.end(), &results.matrices[i * n * n]));
      }
    }
  }
}

TEST(Factors, AreLAndUOfTheOrderedRows) {
  for (const auto& runner : backends<double>()) {
    const auto results = runner.run({.operation = Operation::factor,
                                     .sizes = {2, 2},
                                     .matrices = {1, 2, 3, 2, 1, 1, 1, 1},
                                     .columns = 1,
                                     .right_sides = {7, 6, 1, 1}});
    EXPECT_TRUE(same_bits(results.matrices, {2, 0.5, 2, 2, nan, nan, nan, nan}));
    EXPECT_EQ(results.row_order, (std::vector{1, 0, 0, 1}));
    EXPECT_TRUE(same_bits(results.solutions, {1, 2, nan, nan}));
    EXPECT_DOUBLE_EQ(results.log_magnitude[0], std::log(4));
    EXPECT_TRUE(same_bits(results.sign, {-1, nan}));
  }
}

TEST(Factors, AnOrderThatIsNoPermutationFailsThatMatrix) {
  for (const auto& runner : backends<double>()) {
    const auto results = runner.run({.operation = Operation::factor,
                                     .sizes = {2, 2, 2},
                                     .matrices = {1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1},
                                     .columns = 1,
                                     .right_sides = {1, 2, 1, 2, 1, 2},
                                     .row_order = {1, 1, 0, 1, -1, 2}});
    EXPECT_TRUE(same_bits(results.solutions, {nan, nan, 1, 2, nan, nan}));
    EXPECT_TRUE(same_bits(results.sign, {nan, 1, nan}));
  }
}

TEST(GaussianForms, AreNotClampedAndFailOneByOne) {
  for (const auto& runner : backends<double>()) {
    Job<double> job{.operation = Operation::gaussian_forms,
                    .sizes = {1, 0, 2, 1},
                    .matrices = {3, 1, 2, 2, 1, 1},
                    .a = {2, 1, 1, 1},
                    .c = {1, 0, 0, 0},
                    .d = {6, 1, 1, infinity},
                    .e = {0.5, 7, 1, 1}};
    auto results = runner.run(job);
    EXPECT_TRUE(same_bits(results.mean, {3, 0, nan, nan}));
    EXPECT_TRUE(same_bits(results.variance, {-0.5, 7, nan, nan}));
    EXPECT_EQ(results.status,
              (std::vector<Status>{
                  {}, {}, {Outcome::not_positive_definite, 1}, {Outcome::not_finite, 1}}));
    job.c = job.d = job.e = {};
    results = runner.run(job);
    EXPECT_TRUE(same_bits(results.mean, {0, 0, nan, 0}));
    EXPECT_TRUE(same_bits(results.variance, {-4.0 / 3, 0, nan, -1}));
  }
}

TEST(Arguments, AnEmptyBatchIsFine) {
  for (const auto& runner : backends<double>()) {
    for (const Variant& variant : variants) {
      EXPECT_TRUE(runner.run(job_for<double>(variant, {})).status.empty());
      EXPECT_EQ(runner.run(job_for<double>(variant, {0, 0})).status, std::vector(2, Status{}));
    }
  }
}

TEST(Arguments, AreRefusedWithTheOffendingValue) {
  const auto message = [](const Job<double>& job) -> std::string {
    try {
      backends<double>().front().run(job);
    } catch (const InvalidArgument& error) {
      return error.what();
    }
    return "accepted";
  };
  const auto stored = [&](const Storage& storage, std::size_t length) {
    return message({.sizes = {2, 2}, .matrices = Values(length), .storage = storage});
  };
  const Layout layout = Layout::column_major;
  EXPECT_EQ(stored({}, 7), "a has 7 entries, expected 8");
  EXPECT_EQ(stored({layout, 1}, 8), "a has leading dimension 1, expected at least 2");
  EXPECT_EQ(stored({layout, 3, 4}, 20), "a has stride 4, expected at least 5");
  EXPECT_EQ(stored({layout, 3}, 10), "a has 10 entries, too few for 2 matrices of 5 at stride 6");
  EXPECT_EQ(stored({layout, 3}, 11), "accepted");
  EXPECT_EQ(message({.sizes = {-1}}), "a matrix has -1 rows, expected 0 to 32768");
  EXPECT_EQ(message({.sizes = {40'000}}), "a matrix has 40000 rows, expected 0 to 32768");
  EXPECT_EQ(message({.operation = Operation::gaussian_forms, .sizes = {1}, .matrices = {1}}),
            "a has 0 entries, expected 1");
}

}  // namespace
}  // namespace isokern::linalg::test
