#pragma once

// Small catalogues in space, and their correlations by the textbook: every pair, in long double.

#include <algorithm>
#include <cmath>
#include <random>

#include "job_runner.hpp"

namespace isokern::test {

struct Cloud {
  std::vector<double> x, y, z, weight;
  std::vector<std::int32_t> patch;

  /// Uniform in a cube of side 100, with weights, and with its four columns along z as patches.
  static Cloud draw(int size, unsigned seed, double corner = 200) {
    std::mt19937_64 random(seed);
    const auto unit = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
    Cloud cloud;
    for (int i = 0; i < size; ++i) {
      for (auto* axis : {&cloud.x, &cloud.y, &cloud.z}) axis->push_back(corner + 100 * unit());
      cloud.weight.push_back(static_cast<double>(8 + random() % 16) / 16);
      cloud.patch.push_back((cloud.x[i] < corner + 50 ? 0 : 1) +
                            (cloud.y[i] < corner + 50 ? 0 : 2));
    }
    return cloud;
  }

  [[nodiscard]] Cloud unlabelled() const { return {x, y, z, weight, {}}; }
  [[nodiscard]] runtime::SkyRows rows() const {
    return {.weight = weight, .patch = patch, .x = x, .y = y, .z = z};
  }
};

inline Cloud operator+(Cloud all, const Cloud& more) {
  for (const auto column : {&Cloud::x, &Cloud::y, &Cloud::z, &Cloud::weight}) {
    (all.*column).insert((all.*column).end(), (more.*column).begin(), (more.*column).end());
  }
  all.patch.insert(all.patch.end(), more.patch.begin(), more.patch.end());
  return all;
}

/// A patch that is left out, and what a pair with one member in it still weighs.
struct Without {
  int patch = -1;
  double kept = 0;

  static Without matched(int patch, int patches) {
    return {patch, 1 - patches / (2 + std::sqrt(2.0) * (patches - 1))};
  }
};

struct Recount {
  std::vector<double> weights;
  std::vector<double> separations;
  double norm = 0;

  /// Of ordered pairs of distinct rows, for the midpoint or the first point as the line of sight.
  Recount(const Cloud& a, const Cloud& b, const sky::Bins& bins, Without without = {})
      : weights(bins.size()), separations(bins.size()) {
    using Real = long double;
    const auto place = [](std::span<const double> edges, Real value) {
      return std::size_t(std::ranges::upper_bound(edges, double(value)) - edges.begin()) - 1;
    };
    const Real part = bins.space().line_of_sight == sky::LineOfSight::first ? 0 : 1;
    const auto leaves = [&](const Cloud& cloud, std::size_t row) {
      return !cloud.patch.empty() && cloud.patch[row] == without.patch ? 1 : 0;
    };
    for (std::size_t i = 0; i < a.x.size(); ++i) {
      for (std::size_t j = 0; j < b.x.size(); ++j) {
        if (&a == &b && i == j) continue;
        const double weight = a.weight[i] * b.weight[j] *
                              std::array{1.0, without.kept, 0.0}[leaves(a, i) + leaves(b, j)];
        norm += weight;
        Real squared = 0, along = 0, sight = 0;
        for (const auto axis : {&Cloud::x, &Cloud::y, &Cloud::z}) {
          const Real d = Real((b.*axis)[j]) - (a.*axis)[i], l = (a.*axis)[i] + part * (b.*axis)[j];
          squared += d * d;
          along += d * l;
          sight += l * l;
        }
        const Real pi = (bins.space().is_signed ? along : std::abs(along)) / std::sqrt(sight);
        const bool is_rp = bins.mode() == sky::Mode::rppi;
        const Real s = std::sqrt(is_rp ? squared - pi * pi : squared);
        const std::size_t row = place(bins.edges(), s);
        const std::size_t column =
            bins.mode() == sky::Mode::r ? 0 : place(bins.second_edges(), is_rp ? pi : pi / s);
        if (row >= bins.rows() || column >= bins.columns()) continue;
        weights[row * bins.columns() + column] += weight;
        separations[row * bins.columns() + column] += weight * double(s);
      }
    }
  }

  [[nodiscard]] double share(std::size_t bin) const { return weights[bin] / norm; }
};

inline std::vector<double> landy_szalay(const Cloud& d1, const Cloud& r1, const Cloud& d2,
                                        const Cloud& r2, const sky::Bins& bins,
                                        Without without = {}) {
  const Recount dd(d1, d2, bins, without), dr(d1, r2, bins, without);
  const Recount rd(r1, d2, bins, without), rr(r1, r2, bins, without);
  std::vector<double> xi;
  xi.reserve(bins.size());
  for (std::size_t k = 0; k < bins.size(); ++k) {
    xi.push_back((dd.share(k) - dr.share(k) - rd.share(k)) / rr.share(k) + 1);
  }
  return xi;
}

inline std::vector<double> sample(const sky::Statistic& statistic, std::size_t patch) {
  const auto values = std::span(statistic.samples)
                          .subspan(patch * statistic.values.size(), statistic.values.size());
  return {values.begin(), values.end()};
}

/// The message of the InvalidArgument that `action` throws.
inline std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InvalidArgument& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace isokern::test
