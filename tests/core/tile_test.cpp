#include <cmath>
#include <isokern/core/detail/tensor_cores.hpp>
#include <isokern/core/detail/term_stream.hpp>
#include <isokern/core/detail/tile_substitution.hpp>
#include <random>

#include "support/backends.hpp"

namespace isokern::detail {
namespace {

ISOKERN_BACKEND_SUITE(Tiles);

constexpr int side = 32;

/// Over 60 binades, so that any other order of the terms changes most sums.
std::vector<double> spread_numbers(int count, int seed) {
  std::mt19937_64 engine(seed);
  std::vector<double> numbers(count);
  for (double& x : numbers) {
    x = std::ldexp(std::normal_distribution()(engine), static_cast<int>(engine() % 60) - 30);
  }
  return numbers;
}

/// The arrays have lines of `side` entries: columns of the sums, and terms of the two sides.
template <int Lanes>
struct ProductThenSubstitution {
  union Scratch {
    TermStreamScratch<double, Lanes, side> terms;
    TileSubstitution<double, Lanes, side> triangle;
  };

  double* sums;
  const double* left;
  const double* right;
  const double* coefficients;
  int depth;
  int steps;
  bool use_tensor_cores;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, int /*task*/) const {
    auto& scratch = warp_scratch<Scratch>(team);
    const TermStream terms(team, scratch.terms, 0, depth, TermLines<double>{left, side, side - 1},
                           TermLines<double>{right, side, side - 1});
    WarpTile<double, Lanes, side> tile(team.lane());
    tile.for_each([&](int i, int j, double& sum) { sum = sums[j * side + i]; });
    terms.add_to(tile, use_tensor_cores);
    scratch.triangle.load_coefficients(team,
                                       [&](int k, int j) { return coefficients + k * side + j; });
    scratch.triangle.substitute(team, tile, use_tensor_cores, steps,
                                [&](int i, int k, double sum, double diagonal) {
                                  return sums[k * side + i] = sum / diagonal;
                                });
  }
};

template <class Exec>
void expect_chains_of_fma(const Exec& exec, int depth, int steps, bool use_tensor_cores) {
  auto expected = spread_numbers(side * side, 1);
  const auto left = spread_numbers(side * depth, 2);
  const auto right = spread_numbers(side * depth, 3);
  auto coefficients = spread_numbers(side * side, 4);
  for (double& c : coefficients) c = std::ldexp(c, -std::ilogb(c));

  const auto sums = to_device(exec, expected);
  const std::array inputs{to_device(exec, left), to_device(exec, right),
                          to_device(exec, coefficients)};
  using Kernel = ProductThenSubstitution<test::test_lanes<Exec>>;
  launch_warp_tasks<test::test_lanes<Exec>, TeamBounds<32>>(
      "test", exec, 1, sizeof(typename Kernel::Scratch),
      Kernel{sums.data(), inputs[0].data(), inputs[1].data(), inputs[2].data(), depth, steps,
             use_tensor_cores});

  for (int j = 0; j < steps; ++j) {
    for (int i = 0; i < side; ++i) {
      double& sum = expected[j * side + i];
      for (int k = 0; k < depth; ++k) sum = std::fma(left[k * side + i], right[k * side + j], sum);
      for (int k = 0; k < j; ++k)
        sum = std::fma(expected[k * side + i], coefficients[k * side + j], sum);
      sum /= coefficients[j * side + j];
    }
  }
  EXPECT_EQ(to_host(exec, sums), expected) << depth << " terms, " << steps << " steps";
}

TYPED_TEST(Tiles, GiveTheChainOfFmaWithAndWithoutTensorCores) {
  if constexpr (test::test_lanes<TypeParam> == 1) {
    GTEST_SKIP() << "needs a warp";
  } else {
    ISOKERN_SKIP_WITHOUT_LANES(this->exec);
    for (const bool use_tensor_cores : {false, may_use_tensor_cores<double>(this->exec)}) {
      for (const auto& [depth, steps] : {std::pair{0, 32}, {1, 1}, {7, 18}, {64, 32}, {99, 31}}) {
        expect_chains_of_fma(this->exec, depth, steps, use_tensor_cores);
      }
    }
  }
}

/// As hardware might add: all the right terms, but the last round first.
struct LastRoundFirst {
  template <class Tile, class Side>
  ISOKERN_INLINE void operator()(Tile& tile, int depth, const Side& left, const Side& right) const {
    tile.add_products(false, depth - Tile::round, depth, left, right);
    tile.add_products(false, 0, depth - Tile::round, left, right);
  }
};

/// Or in the right order, but with subnormal sums flushed to zero.
struct Flushing {
  template <class Tile, class Side>
  ISOKERN_INLINE void operator()(Tile& tile, int depth, const Side& left, const Side& right) const {
    tile.add_products(false, 0, depth, left, right);
    tile.for_each([](int /*i*/, int /*j*/, double& sum) { sum = abs(sum) < 0x1p-1022 ? 0 : sum; });
  }
};

TYPED_TEST(Tiles, TheTrialOfACardTellsOtherArithmetic) {
  constexpr int lanes = test::test_lanes<TypeParam>;
  if constexpr (lanes == 1) {
    GTEST_SKIP() << "needs a warp";
  } else {
    ISOKERN_SKIP_WITHOUT_LANES(this->exec);
    EXPECT_EQ(disagreements_with_fma<lanes>(this->exec, 8, TileProduct{false}), 0U);
    EXPECT_GT(disagreements_with_fma<lanes>(this->exec, 8, LastRoundFirst{}), 0U);
    EXPECT_GT(disagreements_with_fma<lanes>(this->exec, 8, Flushing{}), 0U);
  }
}

}  // namespace
}  // namespace isokern::detail
