#include "validation/reference/sky.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace isokern::reference {
namespace {

using Real = long double;
constexpr Real degree = std::numbers::pi_v<Real> / 180;

struct Point {
  Real x, y, z, weight;
};

std::vector<Point> to_points(const SkyRows& rows, int left_out) {
  std::vector<Point> points;
  for (std::size_t i = 0; i < rows.ra.size(); ++i) {
    if (!rows.patch.empty() && rows.patch[i] == left_out) continue;
    const Real ra = std::fmod(rows.ra[i], 360.0) * degree;
    const Real dec = rows.dec[i] * degree;
    points.push_back({std::cos(dec) * std::cos(ra), std::cos(dec) * std::sin(ra), std::sin(dec),
                      rows.weight.empty() ? 1 : rows.weight[i]});
  }
  return points;
}

Real separation(const Point& a, const Point& b) {
  const auto length = [](Real x, Real y, Real z) { return std::sqrt(x * x + y * y + z * z); };
  return 2 / degree *
         std::atan2(length(a.x - b.x, a.y - b.y, a.z - b.z),
                    length(a.x + b.x, a.y + b.y, a.z + b.z));
}

}  // namespace

PairSums sum_pairs(const SkyRows& first, const SkyRows* second, std::span<const double> edges,
                   int left_out) {
  const std::vector<Point> rows = to_points(first, left_out);
  const std::vector<Point> others = second != nullptr ? to_points(*second, left_out) : rows;
  const auto bins = std::ssize(edges) - 1;
  std::vector<std::int64_t> counts(bins);
  std::vector<Real> weights(bins);
  std::vector<Real> sizes(bins);
  std::vector<bool> undecided(bins);
  Real total = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = second != nullptr ? 0 : i + 1; j < others.size(); ++j) {
      const Real weight = rows[i].weight * others[j].weight;
      total += weight;
      const Real angle = separation(rows[i], others[j]) + 1e-12L;
      auto bin = std::upper_bound(edges.begin(), edges.end(), angle) - edges.begin() - 1;
      for (const auto edge : {bin, bin + 1}) {
        if (edge < 0 || edge > bins || std::abs(angle - edges[edge]) > 5e-14L) continue;
        undecided[std::max<std::int64_t>(edge - 1, 0)] = undecided[std::min(edge, bins - 1)] = true;
      }
      if (bin == bins && edges.back() == 180) --bin;
      if (bin < 0 || bin >= bins) continue;
      ++counts[bin];
      weights[bin] += weight;
      sizes[bin] += std::abs(weight);
    }
  }
  return {counts,
          {weights.begin(), weights.end()},
          {sizes.begin(), sizes.end()},
          double(total),
          undecided};
}

}  // namespace isokern::reference
