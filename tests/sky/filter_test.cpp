#include <gtest/gtest.h>

#include <numbers>
#include <random>

#include "bin_cubic.hpp"

namespace isokern::sky::detail {
namespace {

using Real = long double;
using Point = Vector<double>;
constexpr double pi = std::numbers::pi;

/// Two balls, and points of each on the great circle through both centres. At its rim, the terms of
/// the key, the remainder of the series and the slope are all at their largest.
class TightBlock {
 public:
  explicit TightBlock(std::mt19937_64& random) : random_(random) {
    const double ra = uniform(0, 360);
    const double dec = uniform(-90, 90);
    first_axis_ = unit_vector(ra, dec);
    second_axis_ = unit_vector(ra + 180, 90 - std::abs(dec));
    if (dec < 0) second_axis_.z = -second_axis_.z;
    const double radius = std::pow(10.0, uniform(-7, -0.7));
    const double near = std::min(radius * std::pow(10.0, uniform(-1, 2)), pi);
    const double angles[] = {0, near, pi - near, pi, uniform(0, pi), uniform(0, pi)};
    angle_ = angles[random_() % 6];
    tile = {at(0), radius * 1.000001, 0, 0, 0, 0};
    leaf = {at(angle_), radius * uniform(0, 1) + 1e-15, 0, 0, 0, 0};
  }

  std::pair<Point, Point> draw_pair() {
    const auto offset = [&](const Ball& ball) {
      const double part = random_() % 4 == 0 ? uniform(0, 1) : uniform(0.99, 0.999999);
      return ball.radius * (random_() % 2 == 0 ? part : -part);
    };
    return {at(offset(tile)), at(angle_ + offset(leaf))};
  }

  [[nodiscard]] float key_of(const Filter& filter, const Point& a, const Point& b,
                             float threshold) const {
    TilePoint<float> tile_point = make_tile_point(to_float(a - tile.centre), filter.shift);
    tile_point.base -= threshold;
    return key(tile_point, make_leaf_point(b, leaf));
  }

  double uniform(double low, double high) {
    return std::uniform_real_distribution(low, high)(random_);
  }

  Ball tile{};
  Ball leaf{};

 private:
  [[nodiscard]] Point at(double angle) const {
    const double c = std::cos(angle);
    const double s = std::sin(angle);
    return {c * first_axis_.x + s * second_axis_.x, c * first_axis_.y + s * second_axis_.y,
            c * first_axis_.z + s * second_axis_.z};
  }

  std::mt19937_64& random_;
  Point first_axis_{};
  Point second_axis_{};
  double angle_ = 0;
};

Real distance_squared(const Point& a, const Point& b, int sign) {
  const auto square = [&](Real p, Real q) { return (p + sign * q) * (p + sign * q); };
  return square(a.x, b.x) + square(a.y, b.y) + square(a.z, b.z);
}

Real place_on(const Grid& grid, const Point& a, const Point& b) {
  return 2 * grid.bins_per_radian *
         std::atan2(std::sqrt(distance_squared(a, b, -1)), std::sqrt(distance_squared(a, b, 1)));
}

TEST(SkyFilter, TheKeyIsWithinItsBound) {
  std::mt19937_64 random(1);
  Real worst = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    TightBlock block(random);
    const Filter filter = make_filter(block.tile, block.leaf);
    for (int k = 0; k < 50; ++k) {
      const auto [a, b] = block.draw_pair();
      const auto [c, d] = block.draw_pair();
      const auto edge = double(distance_squared(c, d, -1));
      const Real exact = distance_squared(a, b, -1) - edge;
      const float found = block.key_of(filter, a, b, filter.threshold(edge));
      worst = std::max(worst, std::abs(found - exact) / filter.error);
    }
  }
  EXPECT_LT(worst, 1);
  EXPECT_GT(worst, 0.2) << "these pairs no longer press the bound";
}

TEST(SkyFilter, ABinPolynomialIsWithinItsTolerance) {
  std::mt19937_64 random(2);
  Real worst = 0;
  int fitted[2] = {};
  for (int trial = 0; trial < 40'000; ++trial) {
    TightBlock block(random);
    const Filter filter = make_filter(block.tile, block.leaf);
    const double cells = std::pow(2.0, block.uniform(1, 9));
    const Grid grid{0, cells / 2 / (block.tile.radius + block.leaf.radius), 0};
    const double angle = angle_between(block.tile.centre, block.leaf.centre);
    BinPolynomial polynomial{};
    if (angle * grid.bins_per_radian > 1e6) continue;
    if (!fit_polynomial(block.tile, block.leaf, angle, filter, grid, polynomial)) continue;
    ++fitted[polynomial.in_chord ? 1 : 0];
    // A true place lies below its reading, by less than this.
    const Real width = polynomial.doubt * 0x1p-32L;
    for (int k = 0; k < 50; ++k) {
      const auto [a, b] = block.draw_pair();
      const float x = block.key_of(filter, a, b, 0);
      const float reading =
          polynomial.in_chord ? polynomial.read<true>(x) : polynomial.read<false>(x);
      const Real place = place_on(grid, a, b);
      const Real excess = Real(reading) - BinPolynomial::max_cells + polynomial.first_bin - place;
      worst = std::max(worst, std::abs(2 * excess / width - 1));
      ASSERT_GE(reading, BinPolynomial::max_cells);
      ASSERT_LT(reading, BinPolynomial::max_cells + polynomial.cells);
    }
  }
  EXPECT_LT(worst, 1);
  EXPECT_GT(worst, 0.7) << "these pairs no longer press the bound";
  EXPECT_GT(std::min(fitted[0], fitted[1]), 1000);
}

TEST(SkyFilter, ABinCubicIsWithinItsTolerance) {
  std::mt19937_64 random(3);
  Real worst = 0;
  int fitted[2] = {};
  for (int trial = 0; trial < 100'000; ++trial) {
    TightBlock block(random);
    const double cells = std::pow(2.0, block.uniform(1, 7));
    const Grid grid{0, cells / 2 / (block.tile.radius + block.leaf.radius), 0};
    const double angle = angle_between(block.tile.centre, block.leaf.centre);
    BinCubic cubic{};
    if (!fit_cubic(block.tile, block.leaf, angle, grid, cubic)) continue;
    ++fitted[cubic.to_antipode ? 1 : 0];
    ASSERT_LE(cubic.cells, BinCubic::max_cells);
    const Real width = cubic.doubt * 0x1p-16L;
    for (int k = 0; k < 50; ++k) {
      const auto [a, b] = block.draw_pair();
      const float reading =
          cubic.read(to_float(a - block.tile.centre), cubic.leaf_point(b, block.tile));
      const Real excess =
          Real(reading) - BinCubic::max_cells + cubic.first_bin - place_on(grid, a, b);
      worst = std::max(worst, std::abs(2 * excess / width - 1));
      const int cell = BinCubic::cell(core::bit_cast<std::uint32_t>(reading));
      ASSERT_EQ(cell, static_cast<int>(std::floor(reading)) - BinCubic::max_cells);
      ASSERT_GE(cell, 0);
      ASSERT_LT(cell, cubic.cells);
    }
  }
  EXPECT_LT(worst, 1);
  EXPECT_GT(worst, 0.6) << "these pairs no longer press the bound";
  EXPECT_GT(std::min(fitted[0], fitted[1]), 1000);
}

}  // namespace
}  // namespace isokern::sky::detail
