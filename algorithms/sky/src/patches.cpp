#include <algorithm>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/detail/simd_level.hpp>
#include <isokern/core/error.hpp>
#include <isokern/sky/patches.hpp>
#include <tuple>

#include "separation.hpp"

namespace isokern::sky {
namespace detail {
namespace {

using Point = Vector<double>;

Point checked_point(std::span<const double> ra, std::span<const double> dec, std::size_t row) {
  if (!is_position(ra[row], dec[row])) refuse_position(row, ra[row], dec[row]);
  return unit_vector(ra[row], dec[row]);
}

bool comes_before(const Point& normal, const Point& a, const Point& b) {
  const double height_a = dot(normal, a);
  const double height_b = dot(normal, b);
  return std::tie(height_a, a.x, a.y, a.z) < std::tie(height_b, b.x, b.y, b.z);
}

Point scaled(const Point& p, double factor) { return {p.x * factor, p.y * factor, p.z * factor}; }

/// The direction of greatest variance. The sums are of integers, so their order cannot matter.
Point longest_axis(std::span<const Point> points) {
  Point low = points.front();
  Point high = low;
  for (const Point& p : points) widen(low, high, p);
  const double steps = 0x1p14 / std::sqrt(squared(high - low) + 1e-40);
  std::int64_t sums[3] = {};
  std::int64_t products[3][3] = {};
  for (const Point& point : points) {
    const Point p = scaled(point - low, steps);
    const std::int64_t cell[] = {std::int64_t(p.x), std::int64_t(p.y), std::int64_t(p.z)};
    for (int i = 0; i < 3; ++i) {
      sums[i] += cell[i];
      for (int j = 0; j < 3; ++j) products[i][j] += cell[i] * cell[j];
    }
  }
  const auto size = static_cast<double>(points.size());
  const auto row = [&](int i) {
    const auto entry = [&](int j) {
      return double(products[i][j]) - double(sums[i]) * double(sums[j]) / size;
    };
    return Point{entry(0), entry(1), entry(2)};
  };
  const Point rows[] = {row(0), row(1), row(2)};
  Point axis = *std::ranges::max_element(rows, {}, squared<double>);
  for (int step = 0; step < 64 && squared(axis) > 0; ++step) {
    axis = scaled(axis, 1 / std::sqrt(squared(axis)));
    axis = {dot(rows[0], axis), dot(rows[1], axis), dot(rows[2], axis)};
  }
  return axis;
}

/// Makes the cuts between the patches from `first` up to but not including `last`.
void divide(std::span<Point> points, std::span<Cut> cuts, std::size_t first, std::size_t last) {
  if (last - first < 2) return;
  const std::size_t middle = (first + last) / 2;
  const auto start = [&](std::size_t patch) { return points.size() * patch / cuts.size(); };
  const auto own = points.subspan(start(first), start(last) - start(first));
  const Point normal = longest_axis(own);
  core::at_simd_level([&] {
    std::ranges::nth_element(
        own, own.begin() + (start(middle) - start(first)),
        [&](const Point& a, const Point& b) { return comes_before(normal, a, b); });
  });
  cuts[middle] = {normal, points[start(middle)]};
  divide(points, cuts, first, middle);
  divide(points, cuts, middle, last);
}

}  // namespace
}  // namespace detail

Patches::Patches(std::span<const double> ra, std::span<const double> dec, std::int64_t count,
                 std::span<const double> weight) {
  using namespace detail;
  const core::DefaultFloatingPoint mode;
  core::require_size("dec", dec.size(), ra.size());
  if (!weight.empty()) core::require_size("weight", weight.size(), ra.size());
  core::require(count >= 1 && count <= max_patches, "there are ", count, " patches, expected 1 to ",
                max_patches);
  std::vector<Point> points;
  points.reserve(ra.size());
  core::at_simd_level([&] {
    for (std::size_t row = 0; row < ra.size(); ++row) {
      const Point point = checked_point(ra, dec, row);
      if (weight.empty() || weight[row] != 0) points.push_back(point);
    }
  });
  core::require(count <= std::ssize(points), count, " patches cannot be made of ", points.size(),
                points.size() == ra.size() ? " points" : " points whose weight is not 0");
  cuts_.resize(count);
  divide(points, cuts_, 0, count);
}

std::vector<std::int32_t> Patches::label(std::span<const double> ra,
                                         std::span<const double> dec) const {
  using namespace detail;
  const core::DefaultFloatingPoint mode;
  core::require_size("dec", dec.size(), ra.size());
  std::vector<std::int32_t> labels(ra.size());
  core::at_simd_level([&] {
    for (std::size_t row = 0; row < ra.size(); ++row) {
      const Point point = checked_point(ra, dec, row);
      std::int32_t first = 0;
      for (auto last = static_cast<std::int32_t>(cuts_.size()); last - first >= 2;) {
        const std::int32_t middle = (first + last) / 2;
        (comes_before(cuts_[middle].normal, point, cuts_[middle].pivot) ? last : first) = middle;
      }
      labels[row] = first;
    }
  });
  return labels;
}

}  // namespace isokern::sky
