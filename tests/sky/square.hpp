#pragma once

// Unclustered points in a small field, and ways to spoil them.

#include <algorithm>
#include <cmath>
#include <random>

#include "validation/reference/sky.hpp"

namespace isokern::test {

struct Square {
  double ra = 0;
  double dec = 0;
  double side = 10;

  [[nodiscard]] reference::SkyRows draw(int count, unsigned seed) const {
    std::mt19937_64 random(seed);
    const auto along = [&] { return side * static_cast<double>(random() >> 11) * 0x1p-53; };
    reference::SkyRows rows;
    for (int i = 0; i < count; ++i) {
      rows.ra.push_back(ra + along());
      rows.dec.push_back(dec + along());
    }
    return rows;
  }
};

/// With the cells of a grid over the default Square as patches.
inline reference::SkyRows in_grid(reference::SkyRows rows, int cells_a_side) {
  const auto cell = [&](double angle) { return static_cast<int>(angle / 10 * cells_a_side); };
  for (std::size_t i = 0; i < rows.ra.size(); ++i) {
    rows.patch.push_back(cells_a_side * cell(rows.ra[i]) + cell(rows.dec[i]));
  }
  return rows;
}

inline reference::SkyRows reversed(reference::SkyRows rows) {
  for (auto* column : {&rows.ra, &rows.dec, &rows.weight}) std::ranges::reverse(*column);
  std::ranges::reverse(rows.patch);
  return rows;
}

inline reference::SkyRows joined(reference::SkyRows rows, const reference::SkyRows& more) {
  const auto append = [](auto& to, const auto& from) {
    to.insert(to.end(), from.begin(), from.end());
  };
  append(rows.ra, more.ra);
  append(rows.dec, more.dec);
  append(rows.weight, more.weight);
  append(rows.patch, more.patch);
  return rows;
}

/// With the angles at the nearest multiples of `step` degrees.
inline reference::SkyRows rounded(reference::SkyRows rows, double step) {
  for (auto* column : {&rows.ra, &rows.dec}) {
    for (double& angle : *column) angle = std::round(angle / step) * step;
  }
  return rows;
}

/// With RA in hours.
inline reference::SkyRows in_hours(reference::SkyRows rows) {
  for (double& ra : rows.ra) ra /= 15;
  return rows;
}

/// With the angles in radians.
inline reference::SkyRows in_radians(reference::SkyRows rows) {
  for (auto* column : {&rows.ra, &rows.dec}) {
    for (double& angle : *column) angle /= 57.29577951308232;
  }
  return rows;
}

}  // namespace isokern::test
