#pragma once

// Seeded catalogues and bins that reach every method and its corners.

#include <algorithm>
#include <cmath>
#include <isokern/sky/bins.hpp>

#include "draws.hpp"
#include "validation/reference/sky.hpp"

namespace isokern::test {

class Fields : Draws {
 public:
  explicit Fields(unsigned seed) : Draws(seed) {
    const double decs[] = {0, 90, -90, 45, 35.26, uniform(-90, 90)};
    dec_ = decs[whole(6)];
    ra_ = whole(2) == 0 ? 0 : uniform(-400, 400);
    width_ = std::pow(10.0, uniform(-3.5, 2.2));
    const double offsets[] = {0, 0, width_, 180, 180 - width_, uniform(0, 180)};
    apart_ = std::clamp(offsets[whole(6)], 0.0, 180.0);
    on_lattice_ = whole(4) == 0;
  }

  /// The `far` field is `apart_` along the meridian from the other.
  reference::SkyRows rows(bool far) {
    reference::SkyRows rows;
    for (int count = whole(8) == 0 ? whole(40) : 300 + whole(1000); count > 0; --count) {
      double across = uniform(-width_, width_);
      double along = uniform(-width_, width_);
      if (on_lattice_) {  // Many pairs coincide, or are exactly on an edge.
        across = whole(3) * width_ / 2;
        along = std::round(along / width_ * 32) * width_ / 32;
      }
      const double dec = std::remainder(dec_ + along + (far ? apart_ : 0), 360.0);
      const bool over_pole = std::abs(dec) > 90;
      rows.ra.push_back(ra_ + across + (over_pole ? 180 : 0));
      rows.dec.push_back(over_pole ? std::copysign(180, dec) - dec : dec);
    }
    return rows;
  }

  void add_weights(reference::SkyRows& rows) { rows.weight = weights(rows.ra.size()); }

  void add_patches(reference::SkyRows& rows) {
    for (const double ra : rows.ra) rows.patch.push_back(whole(30) == 0 ? 3 : ra < ra_ ? 0 : 1);
  }

  sky::Bins bins(bool far) {
    const double middle = far ? apart_ : 0;
    const double low = std::max(middle - 2 * width_, 0.0);
    const double high = std::min(middle + 2 * width_, 180.0);
    const int sizes[] = {1, 4, 16, 64, 256, 1024, 20'000};
    const int size = sizes[whole(7)];
    if (whole(3) != 0) return sky::Bins::linear(low, high, size);
    if (whole(2) != 0) return sky::Bins::logarithmic(std::max(low, width_ / 100), high, size);
    std::vector<double> edges(size + 1);
    for (double& edge : edges) edge = uniform(low, high);
    std::ranges::sort(edges);
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
    return sky::Bins(edges);
  }

 private:
  double ra_, dec_, width_, apart_;
  bool on_lattice_;
};

}  // namespace isokern::test
