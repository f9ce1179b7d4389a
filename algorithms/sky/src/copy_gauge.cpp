// Copies of a point pile up within the reach of the positions' rounding. Pairs of different points
// go on beyond it: however they cluster, there are at least twice as many within twice the
// distance.

#include "copy_gauge.hpp"

#include <cmath>
#include <numeric>

#include "chance.hpp"
#include "landmarks.hpp"
#include "periodic.hpp"
#include "rounding.hpp"
#include "shared_points.hpp"

namespace isokern::sky::detail {
namespace {

using Point = Vector<double>;

/// As shares of the coordinates' size: how far apart copies are that are exact, that are rounded in
/// a way that is not recognised, and whose redshifts have four decimals.
constexpr double exact_copy = 1e-12;
constexpr double rounded_copy = 1e-4;
constexpr double rounded_redshift = 2e-3;

/// How many evenly spaced levels the `values` lie on, from the lowest to the highest; 0 if none.
double lattice_levels(std::vector<double> values, double blur) {
  std::ranges::sort(values);
  std::vector<double> gaps;
  for (std::size_t k = 1; k < values.size(); ++k) {
    if (values[k] - values[k - 1] > blur) gaps.push_back(values[k] - values[k - 1]);
  }
  if (gaps.empty()) return 1;
  const double step = std::ranges::min(gaps);
  const auto is_multiple = [&](double gap) {
    return std::abs(gap / step - std::rint(gap / step)) < 0.05;
  };
  if (gaps.size() < 2 || !std::ranges::all_of(gaps, is_multiple)) return 0;
  return (values.back() - values.front()) / step + 1;
}

/// Rings from about `exact` to two beyond `reach`, one of which ends at `edge`.
Rings rings_through(double exact, double edge, double reach) {
  Rings rings{edge, 0};
  while (rings.first_end >= 2 * exact) rings.first_end /= 2;
  while (rings.end(rings.last_of_copies) < reach && rings.last_of_copies + 4 < Rings::size) {
    ++rings.last_of_copies;
  }
  return rings;
}

std::int64_t pairs_in(const RingCounts& counts, int first, int last) {
  return std::reduce(counts.in_ring + first, counts.in_ring + last + 1);
}

/// The most pairs of different points that can be expected up to the end of `ring`.
double most_within(const RingCounts& counts, const Rings& rings, int ring) {
  double most = core::infinity<double>();
  for (int outer = ring + 2; outer <= rings.last_of_copies + 2; ++outer) {
    const auto beyond = static_cast<double>(pairs_in(counts, ring + 1, outer));
    most = std::min(most, (beyond + 1) * rings.end(ring) / (rings.end(outer) - rings.end(ring)));
  }
  return most;
}

}  // namespace

double Rings::end(int ring) const { return std::ldexp(first_end, ring); }

Rings CopyGauge::near_rings() const {
  // Values that are cut short, or rounded in both catalogues, are twice as far apart.
  return rings_through(exact, std::max(rounding, exact),
                       std::max(rounded_copy * scale, 2 * rounding));
}

Rings CopyGauge::radial_rings() const {
  return rings_through(exact, exact, rounded_redshift * scale);
}

std::optional<CopyGauge> copy_gauge(const CatalogueSummary& first, const CatalogueSummary& second,
                                    const Point& box) {
  if (landmarks_of(first).empty() || landmarks_of(second).empty()) return {};
  double size = std::max({box.x, box.y, box.z, 1 / Bins::max_length});
  Point low = image_in_box(landmarks_of(first).front().position, box);
  Point high = low;
  std::vector<double> values[3];
  Point steps{};
  double turn = 0;
  bool has_angles = false;
  for (const CatalogueSummary* summary : {&first, &second}) {
    for (const Landmark& mark : landmarks_of(*summary)) {
      size = std::max(size, norm(mark.position));
      widen(low, high, image_in_box(mark.position, box));
    }
    for (const Landmark& mark : thinned(landmarks_of(*summary), 2048)) {
      const Point p = image_in_box(mark.position, box);
      values[0].push_back(p.x);
      values[1].push_back(p.y);
      values[2].push_back(p.z);
    }
    Point unused{};
    widen(unused, steps, coordinate_steps(*summary));
    if (summary->coordinates == Coordinates::angles_and_distances) {
      const auto [ra, dec] = rounding_of(*summary);
      turn = std::max(turn, core::sqrt(ra * ra + dec * dec) / 2 * core::radians_per_degree);
      has_angles = true;
    }
  }
  const double exact = exact_copy * size;
  double sites = 1;
  for (std::vector<double>& along : values) sites *= lattice_levels(std::move(along), exact);
  return CopyGauge{
      .exact = exact,
      .scale = has_angles ? size : std::min(size, 4 * norm(high - low)),
      .rounding = 1.01 * (norm(steps) / 2 + turn * size),
      .one_site = sites > 0 ? 1 / sites : 0,
      .one_direction = has_angles ? 2 * turn + exact_copy_degrees * core::radians_per_degree : 0};
}

Pile find_pile(const RingCounts& between, const RingCounts& within, const Rings& rings,
               double on_lattice) {
  const auto cubes = static_cast<double>(between.cubes);
  const auto is_pile = [&](int first, int last, double least_expected) {
    double expected = std::max(least_expected, most_within(between, rings, last));
    if (within.cubes != 0) {
      const auto own = static_cast<double>(pairs_in(within, first, last));
      expected = std::max(expected, own * cubes / double(within.cubes));
    }
    const auto found = static_cast<double>(pairs_in(between, first, last));
    return found > 0 && is_beyond_chance(found, expected);
  };
  Pile pile{.exact = is_pile(0, 0, on_lattice * cubes)};
  for (int last = 1; last <= rings.last_of_copies; ++last) {
    if (between.in_ring[last] != 0 && is_pile(pile.last_rounded + 1, last, on_lattice * cubes)) {
      pile.last_rounded = last;
    }
  }
  pile.rounded_pairs = pairs_in(between, 1, pile.last_rounded);
  return pile;
}

}  // namespace isokern::sky::detail
