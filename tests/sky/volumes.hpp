#pragma once

// Seeded catalogues and bins in space that reach every method and its corners.

#include <algorithm>
#include <cmath>

#include "draws.hpp"
#include "validation/reference/sky_space.hpp"

namespace isokern::test {

class Volumes : Draws {
 public:
  explicit Volumes(unsigned seed) : Draws(seed) {
    const double units[] = {1, 1, 1, 1, 1, 0.1, 0x1p-10, 1e6, 1e-12, 1e20};
    unit_ = units[whole(10)];
    on_lattice_ = whole(3) == 0;
    // The observer is inside the sample, beside it, or far away.
    const double offsets[] = {-6, -6, 1, 40, 4000};
    offset_ = offsets[whole(on_lattice_ ? 4 : 5)];
    clustered_ = whole(3) == 0;
    mode_ = static_cast<sky::Mode>(1 + whole(3));
    if (whole(3) == 0) space_.box = {12 * unit_, 13 * unit_, 14 * unit_};
    if (mode_ == sky::Mode::r) return;
    space_.line_of_sight = static_cast<sky::LineOfSight>(space_.box ? 2 + whole(3) : whole(7) % 5);
    space_.is_signed = whole(2) == 0;
  }

  /// On a lattice many pairs coincide, have mu = 1, or are exactly on an edge.
  reference::SpaceRows rows() {
    reference::SpaceRows rows;
    const bool strays = space_.box && whole(3) == 0;
    double centre[3] = {};
    for (int count = whole(8) == 0 ? whole(40) : 300 + whole(500); count > 0; --count) {
      int axis = 0;
      for (auto* column : {&rows.x, &rows.y, &rows.z}) {
        if (count % 200 == 0 || !clustered_) centre[axis] = uniform(0, 12);
        double along = centre[axis] + (clustered_ ? uniform(-0.6, 0.6) : 0);
        if (on_lattice_) along = std::floor(along);
        if (strays) along += (12 + axis) * (whole(3) - 1);
        column->push_back(unit_ * (along + (axis++ == 0 || offset_ < 0 ? offset_ : 0)));
      }
    }
    return rows;
  }

  void add_weights(reference::SpaceRows& rows) { rows.weight = weights(rows.x.size()); }

  void add_patches(reference::SpaceRows& rows) {
    for (const double y : rows.y) rows.patch.push_back(whole(30) == 0 ? 3 : y < 3 * unit_ ? 0 : 1);
  }

  sky::Bins bins() {
    const double reaches[] = {2, 5, space_.box ? 5.99 : 20};
    const double reach = reaches[whole(3)] * unit_;
    std::vector<double> first = edges(whole(4) == 0 ? reach / 2 : 0, reach);
    if (mode_ == sky::Mode::r) return sky::Bins::r(first, space_);
    const int mu_bins[] = {1, 2, 5, 10, 100};
    if (mode_ == sky::Mode::smu) return sky::Bins::smu(first, mu_bins[whole(5)], space_);
    const double depth = reaches[whole(3)] * unit_;
    return sky::Bins::rppi(first, edges(space_.is_signed && whole(4) != 0 ? -depth : 0, depth),
                           space_);
  }

 private:
  std::vector<double> edges(double low, double high) {
    const int sizes[] = {1, 2, 5, 10, 20, 100};
    const int size = sizes[whole(6)];
    if (whole(2) == 0) return sky::linear_edges(low, high, size);
    if (low >= 0 && whole(2) == 0)
      return sky::logarithmic_edges(std::max(low, high / 100), high, size);
    std::vector<double> edges{low, high};
    for (int k = 1; k < size; ++k) {
      const double edge = uniform(low, high);
      edges.push_back(on_lattice_ ? std::clamp(std::round(edge / unit_) * unit_, low, high) : edge);
    }
    std::ranges::sort(edges);
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
    return edges;
  }

  double unit_, offset_;
  bool on_lattice_, clustered_;
  sky::Mode mode_;
  sky::Space space_;
};

}  // namespace isokern::test
