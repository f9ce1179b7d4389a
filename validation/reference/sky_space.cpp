#include "validation/reference/sky_space.hpp"

#include <algorithm>
#include <cmath>

namespace isokern::reference {
namespace {

using Real = long double;
using Point = std::array<Real, 3>;

Real length_of(const Point& p) { return std::sqrt(p[0] * p[0] + p[1] * p[1] + p[2] * p[2]); }

struct Separation {
  Real distance;
  Real first;   ///< r, s or rp.
  Real second;  ///< mu or pi.
  Real blur;    ///< What float64 may lose of a length.
};

Separation separate(const Point& a, const Point& b, const sky::Bins& bins) {
  const sky::Space& space = bins.space();
  const sky::LineOfSight sight = space.line_of_sight.value_or(sky::LineOfSight::z);
  Point d;
  Point line;
  Real blur = 0;
  for (int k = 0; k < 3; ++k) {
    d[k] = b[k] - a[k];
    blur += 1e-15L * std::abs(d[k]);
    if (space.box) d[k] -= (*space.box)[k] * std::rint(d[k] / (*space.box)[k]);
    line[k] = sight == sky::LineOfSight::midpoint ? a[k] + b[k] : a[k];
    if (sight >= sky::LineOfSight::x) line[k] = int(sight) - int(sky::LineOfSight::x) == k ? 1 : 0;
  }
  const Real s = length_of(d);
  const Real length = length_of(line);
  for (Real& part : line) part = length == 0 ? 0 : part / length;
  const Real pi = d[0] * line[0] + d[1] * line[1] + d[2] * line[2];
  const Real along = space.is_signed ? pi : std::abs(pi);
  if (bins.mode() != sky::Mode::rppi) return {s, s, s == 0 ? 0 : along / s, blur};
  return {s, length_of({d[0] - pi * line[0], d[1] - pi * line[1], d[2] - pi * line[2]}), along,
          blur};
}

std::ptrdiff_t bin_among(std::span<const double> edges, Real value) {
  return std::ranges::upper_bound(edges, value, std::less<Real>()) - edges.begin() - 1;
}

/// -1 if there is none. The values are first moved by so many times their blur.
std::ptrdiff_t bin_of(const Separation& pair, const sky::Bins& bins, int shift) {
  const auto columns = static_cast<std::ptrdiff_t>(bins.columns());
  const Real tolerance = 1e-12L * pair.distance;
  const auto row =
      bin_among(bins.edges(), std::max(pair.first + tolerance + shift * pair.blur, 0.0L));
  std::ptrdiff_t column = 0;
  if (bins.mode() == sky::Mode::rppi) {
    column = bin_among(bins.second_edges(), pair.second + tolerance + shift * pair.blur);
  } else if (bins.mode() == sky::Mode::smu) {
    const Real blur = pair.distance == 0 ? 0 : pair.blur / pair.distance;
    column = std::clamp<std::ptrdiff_t>(
        bin_among(bins.second_edges(), pair.second + 1e-12L + shift * blur), 0, columns - 1);
  }
  const bool inside =
      row >= 0 && row + 1 < std::ssize(bins.edges()) && column >= 0 && column < columns;
  return inside ? row * columns + column : -1;
}

}  // namespace

SpaceSums sum_pairs(const SpaceRows& first, const SpaceRows* second, const sky::Bins& bins,
                    int left_out) {
  const SpaceRows& other = second != nullptr ? *second : first;
  const auto is_kept = [&](const SpaceRows& rows, std::size_t i) {
    return rows.patch.empty() || rows.patch[i] != left_out;
  };
  const auto weight_of = [](const SpaceRows& rows, std::size_t i) -> Real {
    return rows.weight.empty() ? 1 : rows.weight[i];
  };
  const bool ordered = second != nullptr || bins.space().is_signed ||
                       bins.space().line_of_sight == sky::LineOfSight::first;
  SpaceSums sums;
  sums.counts.resize(bins.size());
  sums.sizes.resize(bins.size());
  sums.undecided.resize(bins.size());
  std::vector<Real> weights(bins.size());
  std::vector<Real> separations(bins.size());
  Real total = 0;
  for (std::size_t i = 0; i < first.x.size(); ++i) {
    for (std::size_t j = ordered ? 0 : i; j < other.x.size(); ++j) {
      if ((second == nullptr && i == j) || !is_kept(first, i) || !is_kept(other, j)) continue;
      const Real weight = weight_of(first, i) * weight_of(other, j);
      total += weight;
      const Separation pair = separate({first.x[i], first.y[i], first.z[i]},
                                       {other.x[j], other.y[j], other.z[j]}, bins);
      if (pair.first > 2 * bins.edges().back()) continue;
      const std::ptrdiff_t bin = bin_of(pair, bins, 0);
      for (const int shift : {-1, 1}) {
        const std::ptrdiff_t rival = bin_of(pair, bins, shift);
        for (const std::ptrdiff_t each : {bin, rival}) {
          if (rival != bin && each >= 0) sums.undecided[each] = true;
        }
      }
      if (bin < 0) continue;
      ++sums.counts[bin];
      weights[bin] += weight;
      separations[bin] += weight * pair.first;
      sums.sizes[bin] += static_cast<double>(std::abs(weight));
    }
  }
  sums.weights.assign(weights.begin(), weights.end());
  sums.separations.assign(separations.begin(), separations.end());
  sums.total_weight = static_cast<double>(total);
  return sums;
}

double comoving_distance(double redshift, double omega_m) {
  constexpr int steps = 40'000;
  const Real step = std::log1p(Real{redshift}) / steps;
  Real sum = 0;
  for (int k = 0; k <= steps; ++k) {
    const Real stretch = std::exp(k * step);
    const int weight = k == 0 || k == steps ? 1 : 2 + 2 * (k % 2);
    sum +=
        weight * stretch / std::sqrt(omega_m * stretch * stretch * stretch + (1 - Real{omega_m}));
  }
  return static_cast<double>(2997.92458L * sum * step / 3);
}

}  // namespace isokern::reference
