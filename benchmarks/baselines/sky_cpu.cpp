#include <algorithm>
#include <cmath>
#include <numbers>

#include "baselines/sky.hpp"

namespace isokern::baseline {
namespace {
constexpr double radians_per_degree = std::numbers::pi / 180;
}

std::vector<UnitVector> unit_vectors(std::span<const double> ra, std::span<const double> dec) {
  std::vector<UnitVector> points(ra.size());
  for (std::size_t i = 0; i < ra.size(); ++i) {
    const double longitude = ra[i] * radians_per_degree;
    const double latitude = dec[i] * radians_per_degree;
    points[i] = {std::cos(latitude) * std::cos(longitude), std::cos(latitude) * std::sin(longitude),
                 std::sin(latitude)};
  }
  return points;
}

ChordTable::ChordTable(std::span<const double> edges) {
  for (const double edge : edges.subspan(1)) {
    upper_edges.push_back(std::pow(2 * std::sin((edge - 1e-12) * radians_per_degree / 2), 2));
  }
  upper_edges.back() = INFINITY;
  for (int cell = 0; cell <= 4 * cells_per_unit; ++cell) {
    const auto above = std::ranges::upper_bound(upper_edges, double(cell) / cells_per_unit);
    first_bin.push_back(static_cast<std::uint16_t>(above - upper_edges.begin()));
  }
}

PairCounts count_with_scalar_loop(const SkyPairs& pairs, const ChordTable& table) {
  PairCounts counts(table.upper_edges.size());
  const std::uint16_t* first_bin = table.first_bin.data();
  const double* upper_edges = table.upper_edges.data();
  for (std::size_t i = 0; i < pairs.first.size(); ++i) {
    const UnitVector a = pairs.first[i];
    for (const UnitVector& b : pairs.second.subspan(pairs.distinct_rows() ? i + 1 : 0)) {
      const double chord_squared =
          (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z);
      std::size_t bin = first_bin[static_cast<int>(chord_squared * ChordTable::cells_per_unit)];
      while (chord_squared >= upper_edges[bin]) ++bin;
      ++counts[bin];
    }
  }
  return counts;
}

}  // namespace isokern::baseline
