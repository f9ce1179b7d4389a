#include <gtest/gtest.h>

#include <map>
#include <random>

#include "space_count.hpp"

namespace isokern::sky::detail {
namespace {

using Real = long double;
using Point = Vector<double>;

/// Two balls at any scale, with the observer from between them to far away, and pairs on their
/// rims near the line through the centres, where the terms of the bound are at their largest.
class TightBalls {
 public:
  explicit TightBalls(std::mt19937_64& random) : random_(random) {
    axis_ = random_() % 4 == 0 ? Point{0, 0, 1} : direction();
    const Point middle =
        size * std::pow(10.0, uniform(-1, 4)) * (random_() % 2 == 0 ? axis_ : direction());
    const double apart = random_() % 4 == 0 ? 0 : uniform(0, 0.99) * size;
    tile = ball(middle - apart / 2 * axis_, (size - apart) * uniform(0.1, 0.9));
    leaf = ball(middle + apart / 2 * axis_, size - apart - tile.radius);
  }

  Point draw(const Ball& from, double outward) {
    if (random_() % 4 == 0) return from.centre + uniform(0, 0.999) * from.radius * direction();
    return from.centre + 0.98 * outward * from.radius * axis_ + 0.019 * from.radius * direction();
  }

 private:
  std::mt19937_64& random_;

 public:
  double size = std::pow(10.0, uniform(-6, 8));  ///< Of the longest pair.
  Ball tile{};
  Ball leaf{};

 private:
  static Ball ball(const Point& centre, double radius) {
    return {centre, radius, 1, 1, 0, 0, to_float({radius, radius, radius})};
  }
  double uniform(double low, double high) {
    return std::uniform_real_distribution(low, high)(random_);
  }
  Point direction() {
    const Point any{uniform(-1, 1), uniform(-1, 1), uniform(-1, 1)};
    return 1 / norm(any) * any;
  }

  Point axis_{};
};

struct Truth {
  Real squared;
  Real along;
};

Truth truth_of(const Point& a, const Point& b, LineOfSight sight) {
  const Real d[] = {Real{b.x} - a.x, Real{b.y} - a.y, Real{b.z} - a.z};
  const Real squared = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
  if (sight == LineOfSight::z) return {squared, d[2]};
  const Real part = sight == LineOfSight::midpoint ? 0.5 : 0;
  const Real l[] = {a.x + part * d[0], a.y + part * d[1], a.z + part * d[2]};
  return {squared, (d[0] * l[0] + d[1] * l[1] + d[2] * l[2]) / std::hypot(l[0], l[1], l[2])};
}

/// The largest error of each kind of reading, over its bound.
class Errors {
 public:
  std::map<std::string, Real> worst;

  template <Mode By, bool Even>
  void measure(TightBalls& balls, const Bins& bins, bool reversed) {
    const std::vector<double> edges = edges_of(bins);
    const std::vector<float> thresholds = thresholds_of(bins);
    SpaceCount count{{}, bins, {}, {}};
    const SpaceGeometry geometry = count.job.geometry =
        make_geometry(bins, edges.data(), reversed, false, 0);
    const SpaceReader reader = make_pass(count, thresholds.data(), 0, geometry.rows.bins).reader;
    ASSERT_EQ(reader.is_even(By), Even);
    const SpaceFilter filter = reader.filter(geometry, balls.tile, balls.leaf, {{0, 0}, {0, 0}});
    for (int k = 0; filter.is_usable() && k < 30; ++k) {
      const Point a = balls.draw(balls.tile, -1);
      const Point b = balls.draw(balls.leaf, 1);
      const Point& centre = balls.tile.centre;
      const Keys<float> keys[] = {reader.keys<By>(
          make_offset(geometry, centre, a - centre, 1 - geometry.pivot),
          make_offset(geometry, centre, b - balls.leaf.centre + filter.shift, geometry.pivot))};
      Reading<float> readings[1];
      reader.read<By, Even>(filter, keys, search_keys<1>, readings);
      const auto [squared, along] = truth_of(reversed ? b : a, reversed ? a : b,
                                             bins.space().line_of_sight.value_or(LineOfSight::z));
      const auto [row, column] = readings[0];
      if constexpr (By == Mode::smu) {
        const Real mu_blur = filter.mu_blur / std::sqrt(Real{keys[0].squared});
        note("s", overshoot(std::sqrt(squared), bins.edges(), row) / (0.5 - filter.row_limit));
        note("mu", (overshoot(along / std::sqrt(squared), bins.second_edges(), column) + mu_blur) /
                       (0.5 - filter.column_limit + mu_blur));
      } else if constexpr (By == Mode::r) {
        note("s^2", std::abs(keys[0].squared - squared) / -filter.row_limit);
      } else if constexpr (Even) {
        note("even pi",
             overshoot(along, bins.second_edges(), column) / (0.5 - filter.column_limit));
      } else {
        const float across = std::fma(-keys[0].along, keys[0].along, keys[0].squared);
        note("rp^2", std::abs(across - (squared - along * along)) / -filter.row_limit);
        note("pi", std::abs(keys[0].along - along) / -filter.column_limit);
      }
    }
  }

 private:
  /// How much further a value is from the middle of the bin that was read than its blur says.
  static Real overshoot(Real value, std::span<const double> edges, Place<float> place) {
    const Real bins =
        (value - edges.front()) / (edges.back() - edges.front()) * Real(edges.size() - 1);
    return std::abs(bins - static_cast<std::int32_t>(place.index) - 0.5L) - place.blur;
  }
  void note(const std::string& kind, Real ratio) { worst[kind] = std::max(worst[kind], ratio); }
};

TEST(SpaceFilter, EveryReadingIsWithinItsBound) {
  std::mt19937_64 random(3);
  Errors errors;
  for (int trial = 0; trial < 6000; ++trial) {
    TightBalls balls(random);
    const LineOfSight sights[] = {LineOfSight::midpoint, LineOfSight::first, LineOfSight::z};
    const Space space{.line_of_sight = sights[trial % 3], .is_signed = true};
    const bool reversed = trial % 2 == 0;
    const double size = balls.size;
    const std::vector<double> uneven{0, size / 3, size};
    errors.measure<Mode::r, false>(balls, Bins::r(uneven), reversed);
    errors.measure<Mode::smu, true>(balls, Bins::smu(linear_edges(0, size, 7), 14, space),
                                    reversed);
    errors.measure<Mode::rppi, true>(balls, Bins::rppi(uneven, linear_edges(-size, size, 6), space),
                                     reversed);
    errors.measure<Mode::rppi, false>(balls, Bins::rppi(uneven, uneven, space), reversed);
  }
  EXPECT_EQ(errors.worst.size(), 6U);
  for (const auto& [kind, ratio] : errors.worst) {
    EXPECT_LT(ratio, 1) << kind;
    EXPECT_GT(ratio, 0.15) << kind << ": these pairs no longer press the bound";
  }
}

}  // namespace
}  // namespace isokern::sky::detail
