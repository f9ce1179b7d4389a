#pragma once

// Seeded catalogues in space, and ways to spoil them.

#include <functional>
#include <isokern/sky/catalogue.hpp>

#include "validation/generators/space.hpp"

namespace isokern::test {

/// Three columns of position, and what they are.
struct SpaceSample {
  enum class Form { xyz, distance, redshift };
  std::array<std::vector<double>, 3> columns;
  Form form = Form::xyz;
  std::vector<std::int32_t> patch = {};

  [[nodiscard]] std::size_t size() const { return columns[0].size(); }

  /// With `change` applied to one column, or to all.
  [[nodiscard]] SpaceSample changed(const std::function<double(double)>& change,
                                    int column = -1) const {
    SpaceSample other = *this;
    for (int k = 0; k < 3; ++k) {
      if (column != -1 && column != k) continue;
      for (double& value : other.columns[k]) value = change(value);
    }
    return other;
  }
  [[nodiscard]] SpaceSample scaled(double factor, int column = -1) const {
    return changed([&](double value) { return value * factor; }, column);
  }
  [[nodiscard]] SpaceSample rounded(double step, int column = -1) const {
    return changed([&](double value) { return std::round(value / step) * step; }, column);
  }
  [[nodiscard]] SpaceSample as_float32() const {
    return changed([](double value) { return static_cast<float>(value); });
  }
  /// With each coordinate moved by some whole sides of a box.
  [[nodiscard]] SpaceSample in_other_periods(double side) const {
    int row = 0;
    return changed([&](double value) { return value + side * (row++ * 7 % 5 - 2); });
  }
  [[nodiscard]] SpaceSample where(const std::function<bool(double, double, double)>& keep) const {
    SpaceSample part{{}, form};
    for (std::size_t i = 0; i < size(); ++i) {
      if (!keep(columns[0][i], columns[1][i], columns[2][i])) continue;
      for (int k = 0; k < 3; ++k) part.columns[k].push_back(columns[k][i]);
    }
    return part;
  }
  [[nodiscard]] SpaceSample first(std::size_t count) const {
    std::size_t row = 0;
    return where([&](double, double, double) { return row++ < count; });
  }
  [[nodiscard]] SpaceSample with(const SpaceSample& more) const {
    SpaceSample both = *this;
    for (int k = 0; k < 3; ++k) {
      both.columns[k].insert(both.columns[k].end(), more.columns[k].begin(), more.columns[k].end());
    }
    return both;
  }
  [[nodiscard]] SpaceSample labelled(
      const std::function<double(double, double, double)>& label) const {
    SpaceSample other{columns, form};
    for (std::size_t i = 0; i < size(); ++i) {
      other.patch.push_back(static_cast<int>(label(columns[0][i], columns[1][i], columns[2][i])));
    }
    return other;
  }
  /// The x, y and z of rows that have distances.
  [[nodiscard]] SpaceSample cartesian() const {
    SpaceSample other{columns, Form::xyz, patch};
    for (std::size_t i = 0; i < size(); ++i) {
      const double ra = columns[0][i] / 57.29577951308232, dec = columns[1][i] / 57.29577951308232;
      other.columns[0][i] = columns[2][i] * std::cos(dec) * std::cos(ra);
      other.columns[1][i] = columns[2][i] * std::cos(dec) * std::sin(ra);
      other.columns[2][i] = columns[2][i] * std::sin(dec);
    }
    return other;
  }

  template <class Exec>
  [[nodiscard]] sky::Points<Exec> on(const Exec& exec) const {
    const auto a = to_device(exec, columns[0]), b = to_device(exec, columns[1]),
               c = to_device(exec, columns[2]);
    const auto labels = to_device(exec, patch);
    if (form == Form::xyz) return {.patch = labels, .x = a, .y = b, .z = c};
    if (form == Form::distance) return {.ra = a, .dec = b, .patch = labels, .distance = c};
    return {.ra = a, .dec = b, .patch = labels, .redshift = c, .omega_m = 0.3};
  }
};

inline SpaceSample to_sample(generators::SpacePoints points) {
  return {{std::move(points.x), std::move(points.y), std::move(points.z)}};
}

/// Even in a cube from 0 to 100.
inline SpaceSample cube(int count, unsigned seed) {
  return to_sample(generators::uniform_box(count, {}, {100, 100, 100}, seed));
}

inline SpaceSample clustered_cube(int clusters, int members, double sigma, unsigned seed) {
  const auto centres = generators::uniform_box(clusters, {}, {100, 100, 100}, seed);
  return to_sample(generators::clusters_around(centres, members, sigma, seed));
}

/// Even over RA and Dec from 0 to 40 degrees, and over a range of distance or of redshift.
inline SpaceSample survey(int count, unsigned seed, double nearest = 500, double farthest = 1000,
                          SpaceSample::Form form = SpaceSample::Form::distance) {
  auto [sky, depth] = generators::SurveyShell{40, 40, nearest, farthest}.draw(count, seed);
  return {{std::move(sky.ra), std::move(sky.dec), std::move(depth)}, form};
}

}  // namespace isokern::test
