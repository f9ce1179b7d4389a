#pragma once

// Positions in space, with the members of `SpherePositions`.

#include <array>
#include <isokern/core/detail/intrinsics.hpp>
#include <isokern/core/detail/launch.hpp>
#include <isokern/core/detail/packing.hpp>
#include <isokern/sky/bins.hpp>
#include <isokern/sky/catalogue.hpp>
#include <isokern/sky/distance.hpp>

#include "hilbert.hpp"
#include "space_limits.hpp"

namespace isokern::sky::detail {

struct SpacePositions {
  static constexpr bool in_space = true;
  const double* x;
  const double* y;
  const double* z;
  /// Of the cube that the curve fills.
  Vector<double> corner = {};
  double cells_a_length = 0;

  [[nodiscard]] ISOKERN_INLINE bool is_valid(std::int64_t row) const {
    return is_in_space(point(row));
  }
  [[nodiscard]] ISOKERN_INLINE Vector<double> point(std::int64_t row) const {
    return {x[row], y[row], z[row]};
  }
  ISOKERN_INLINE void prefetch(std::int64_t row) const {
    core::prefetch_on_cpu(x + row);
    core::prefetch_on_cpu(y + row);
    core::prefetch_on_cpu(z + row);
  }
  [[nodiscard]] ISOKERN_INLINE std::uint64_t key(std::int64_t row) const {
    const Vector<double> place = cells_a_length * (point(row) - corner);
    const auto cell = [](double along) {
      return static_cast<std::uint32_t>(core::min(along, double{(1 << side_bits) - 1}));
    };
    return hilbert_index(cell(place.x), cell(place.y), cell(place.z));
  }

  template <class Point>
  static ISOKERN_INLINE void bound_points(int count, const Point& point, Ball& ball) {
    Vector<double> low = point(0);
    Vector<double> high = low;
    for (int k = 1; k < count; ++k) widen(low, high, point(k));
    const Vector<double> centre = 0.5 * (low + high);
    double radius_squared = 0;
    for (int k = 0; k < count; ++k) {
      radius_squared = core::max(radius_squared, squared(point(k) - centre));
    }
    place(centre, core::sqrt(radius_squared), larger(high - centre, centre - low), ball);
  }

  static ISOKERN_INLINE void bound_balls(int count, const Ball* members, Ball& ball) {
    const auto each = [&](const auto& visit) {
      for (int k = 0; k < count; ++k) visit(members[k]);
    };
    bound_each(members[0].centre, each, ball);
  }

  /// `each(visit)` visits the balls to be held, of which one is at `first`.
  template <class Each>
  static ISOKERN_INLINE void bound_each(const Vector<double>& first, const Each& each, Ball& ball) {
    Vector<double> low = first;
    Vector<double> high = first;
    each([&](const Ball& member) {
      widen(low, high, member.centre - to_double(member.half_sides));
      widen(low, high, member.centre + to_double(member.half_sides));
    });
    const Vector<double> centre = 0.5 * (low + high);
    Vector<double> half_sides{};
    double radius = 0;
    each([&](const Ball& member) {
      const Vector<double> apart = member.centre - centre;
      half_sides = larger(half_sides, sizes(apart) + to_double(member.half_sides));
      radius = core::max(radius, norm(apart) + member.radius);
    });
    place(centre, core::min(radius, norm(half_sides)), half_sides, ball);
  }

 private:
  /// Rounds the bounds up, also past what underflows.
  static ISOKERN_INLINE void place(const Vector<double>& centre, double radius,
                                   const Vector<double>& half_sides, Ball& ball) {
    constexpr double least = 1e-37;
    ball.centre = centre;
    ball.radius = radius * (1 + 1e-14) + least;
    ball.half_sides = to_float((1 + 1e-6) * half_sides + Vector<double>{least, least, least});
  }
};

/// Makes x, y and z of angles and distances or redshifts. A bad row becomes NaN.
struct PlaceInSpace {
  const double* ra;
  const double* dec;
  const double* depth;
  bool by_redshift;
  double omega_m;
  double* coordinates;
  std::int64_t size;

  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    Vector<double> point{core::canonical_nan<double>(), 0, 0};
    const double given = depth[row];
    if (is_position(ra[row], dec[row]) && (by_redshift ? is_redshift(given) : is_distance(given))) {
      const double distance = by_redshift ? comoving_distance(given, omega_m) : given;
      point = distance * unit_vector(ra[row], dec[row]);
    }
    coordinates[row] = point.x;
    coordinates[size + row] = point.y;
    coordinates[2 * size + row] = point.z;
  }
};

/// Integers in the order of the numbers that they stand for, and back: atomics compare only those.
ISOKERN_INLINE std::int64_t flip_negative(std::int64_t bits) {
  return bits < 0 ? bits ^ INT64_MAX : bits;
}

/// Raises `tops` to the highest x, y and z, and then to those of the points' mirror images.
struct FindExtent {
  SpacePositions positions;
  std::int64_t* tops;

  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    if (!positions.is_valid(row)) return;
    const Vector<double> p = positions.point(row);
    const double values[] = {p.x, p.y, p.z, -p.x, -p.y, -p.z};
    ISOKERN_UNROLL
    for (int k = 0; k < 6; ++k) {
      const std::int64_t value = flip_negative(core::bit_cast<std::int64_t>(values[k]));
      if (value > core::atomic_load(tops + k)) core::atomic_max(tops + k, value);
    }
  }
};

/// Waits for `exec`.
template <class Exec>
SpacePositions space_positions(const Points<Exec>& points, std::int64_t size,
                               core::WorkspaceScope<Exec>& scope) {
  const Exec& exec = scope.exec();
  const auto pack = [&](const auto& column) { return core::packed(column, scope).data(); };
  SpacePositions positions{};
  if (points.x.size() != 0) {
    positions = {pack(points.x), pack(points.y), pack(points.z)};
  } else {
    const bool by_redshift = points.redshift.size() != 0;
    double* made = scope.template take<double>(3 * size).data();
    core::for_each("isokern::sky::catalogue::place_in_space", exec, size,
                   PlaceInSpace{pack(points.ra), pack(points.dec),
                                pack(by_redshift ? points.redshift : points.distance), by_redshift,
                                points.omega_m.value_or(0), made, size});
    positions = {made, made + size, made + 2 * size};
  }
  const auto lowest = flip_negative(core::bit_cast<std::int64_t>(-Bins::max_length));
  const auto found = scope.take_copy(std::vector(6, lowest));
  core::for_each("isokern::sky::catalogue::find_extent", exec, size,
                 FindExtent{positions, found.data()});
  const std::vector<std::int64_t> tops = to_host(exec, found);
  const auto top = [&](int k) { return core::bit_cast<double>(flip_negative(tops[k])); };
  positions.corner = {-top(3), -top(4), -top(5)};
  const double side = std::max({top(0) + top(3), top(1) + top(4), top(2) + top(5), 1e-100});
  positions.cells_a_length = (1 << side_bits) / side;
  return positions;
}

}  // namespace isokern::sky::detail
