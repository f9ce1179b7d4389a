#include <algorithm>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/detail/simd_level.hpp>
#include <isokern/core/error.hpp>

#include "patch_cuts.hpp"

namespace isokern::sky {
namespace detail {
namespace {

using Point = Vector<double>;

/// The direction of greatest variance. The sums are of integers, so their order cannot matter.
Point longest_axis(std::span<const Point> points, bool in_space) {
  Point low = points.front();
  Point high = low;
  for (const Point& p : points) widen(low, high, p);
  const double least_square = in_space ? 1e-200 : 1e-40;
  const double steps = 0x1p14 / std::sqrt(squared(high - low) + least_square);
  std::int64_t sums[3] = {};
  std::int64_t products[3][3] = {};
  for (const Point& point : points) {
    const Point p = steps * (point - low);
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
    axis = (1 / norm(axis)) * axis;
    axis = {dot(rows[0], axis), dot(rows[1], axis), dot(rows[2], axis)};
  }
  return axis;
}

/// The patches from `first` up to but not including `last`.
struct PatchRun {
  std::size_t first;
  std::size_t last;

  [[nodiscard]] std::size_t middle() const { return (first + last) / 2; }
};

/// Makes the cut in the middle of `run`, and moves its points to their sides.
void halve(std::span<Point> points, Division& division, PatchRun run) {
  const core::DefaultFloatingPoint mode;
  const auto start = [&](std::size_t patch) {
    return points.size() * patch / division.cuts.size();
  };
  const auto own = points.subspan(start(run.first), start(run.last) - start(run.first));
  const Point normal = longest_axis(own, division.in_space);
  core::at_simd_level([&] {
    std::ranges::nth_element(
        own, own.begin() + (start(run.middle()) - start(run.first)),
        [&](const Point& a, const Point& b) { return comes_before(normal, a, b); });
  });
  division.cuts[run.middle()] = {normal, points[start(run.middle())]};
}

/// Host columns, and how many rows they have.
struct HostRows {
  PlaceColumns columns;
  std::size_t size;
};

HostRows host_rows(std::span<const double> ra, std::span<const double> dec) {
  core::require_size("dec", dec.size(), ra.size());
  if (ra.empty()) return {};
  return {{.ra = ra.data(), .dec = dec.data()}, ra.size()};
}

HostRows host_rows(std::span<const double> x, std::span<const double> y,
                   std::span<const double> z) {
  core::require_size("y", y.size(), x.size());
  core::require_size("z", z.size(), x.size());
  return {{.x = x.data(), .y = y.data(), .z = z.data()}, x.size()};
}

/// The results of `convert` for the rows' places.
template <class Convert>
auto from_places(const Division& division, const HostRows& rows, const Convert& convert) {
  const Placer placer = placer_for(division, rows.columns);
  std::vector<decltype(convert(Point{}))> results(rows.size);
  core::at_simd_level([&] {
    for (std::size_t row = 0; row < rows.size; ++row) {
      const PlaceColumns& in = rows.columns;
      if (!placer.has_place(row)) {
        if (in.x != nullptr) require_in_space(row, {in.x[row], in.y[row], in.z[row]});
        refuse_position(row, in.ra[row], in.dec[row]);
      }
      results[row] = convert(placer.place(row));
    }
  });
  return results;
}

Division divided(Division division, const HostRows& rows, std::span<const double> weight) {
  const core::DefaultFloatingPoint mode;
  const auto in_turn = [](std::int64_t tasks, const auto& task) {
    for (std::int64_t k = 0; k < tasks; ++k) task(k);
  };
  cut(division, from_places(division, rows, [](const Point& p) { return p; }), weight, in_turn);
  return division;
}

std::vector<std::int32_t> labels(const Division& division, const HostRows& rows) {
  const core::DefaultFloatingPoint mode;
  return from_places(division, rows, [&](const Point& place) {
    return patch_of(place, division.cuts.data(), static_cast<std::int32_t>(division.cuts.size()));
  });
}

}  // namespace

Placer placer_for(const Division& division, const PlaceColumns& columns) {
  core::require(!division.in_space || columns.ra == nullptr || columns.distance != nullptr ||
                    columns.redshift != nullptr,
                "the patches were cut in x, y and z, but these points have only ra and dec; give "
                "them distances, or cut the patches on the sky");
  return {columns, division.in_space, division.box};
}

Division start_division(bool in_space, const std::optional<std::array<double, 3>>& box,
                        std::int64_t count) {
  const core::DefaultFloatingPoint mode;
  core::require(count >= 1 && count <= max_patches, "there are ", count, " patches, expected 1 to ",
                max_patches);
  if (box) {
    for (const double side : *box) {
      core::require(side >= 1 / Bins::max_length && side <= Bins::max_length,
                    "the box has a side of ", side, ", expected 1e-30 to 1e30");
    }
  }
  return {in_space, in_space ? sides_of(box) : Point{}, std::vector<Cut>(count)};
}

void cut(Division& division, std::vector<Point> places, std::span<const double> weight,
         const RunTasks& run_tasks) {
  const std::size_t rows = places.size();
  if (!weight.empty()) {
    core::require_size("weight", weight.size(), rows);
    std::size_t kept = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      if (weight[row] != 0) places[kept++] = places[row];
    }
    places.resize(kept);
  }
  const std::size_t count = division.cuts.size();
  core::require(count <= places.size(), count, " patches cannot be made of ", places.size(),
                places.size() == rows ? " points" : " points whose weight is not 0");
  std::vector<PatchRun> runs;
  if (count >= 2) runs.push_back({0, count});
  while (!runs.empty()) {
    run_tasks(std::ssize(runs), [&](std::int64_t k) { halve(places, division, runs[k]); });
    for (const PatchRun run : std::exchange(runs, {})) {
      for (const PatchRun half : {PatchRun{run.first, run.middle()}, {run.middle(), run.last}}) {
        if (half.last - half.first >= 2) runs.push_back(half);
      }
    }
  }
}

}  // namespace detail

Patches::Patches(std::span<const double> ra, std::span<const double> dec, std::int64_t count,
                 std::span<const double> weight)
    : division_(detail::divided(detail::start_division(false, {}, count),
                                detail::host_rows(ra, dec), weight)) {}

Patches::Patches(std::span<const double> x, std::span<const double> y, std::span<const double> z,
                 std::int64_t count, std::span<const double> weight,
                 const std::optional<std::array<double, 3>>& box)
    : division_(detail::divided(detail::start_division(true, box, count),
                                detail::host_rows(x, y, z), weight)) {}

std::vector<std::int32_t> Patches::label(std::span<const double> ra,
                                         std::span<const double> dec) const {
  return detail::labels(division_, detail::host_rows(ra, dec));
}

std::vector<std::int32_t> Patches::label(std::span<const double> x, std::span<const double> y,
                                         std::span<const double> z) const {
  return detail::labels(division_, detail::host_rows(x, y, z));
}

}  // namespace isokern::sky
