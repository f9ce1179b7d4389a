#pragma once

#include <cmath>
#include <random>
#include <vector>

namespace isokern::test {

/// Seeded numbers, which no standard library's distributions shape.
class Draws {
 public:
  explicit Draws(unsigned seed) : random_(seed) {}

  /// Of either sign, some of them 0, and now and then over many decades.
  std::vector<double> weights(std::size_t rows) {
    const double decades = whole(3) == 0 ? 14 : 1;
    std::vector<double> all(rows);
    for (double& each : all) {
      const double weight = uniform(-1, 2) * std::pow(10.0, uniform(-decades, decades) / 2);
      each = whole(50) == 0 ? 0 : weight;
    }
    return all;
  }

 protected:
  double uniform(double low, double high) {
    return low + (high - low) * static_cast<double>(random_() >> 11) * 0x1p-53;
  }
  int whole(int below) { return static_cast<int>(random_() % below); }

 private:
  std::mt19937_64 random_;
};

}  // namespace isokern::test
