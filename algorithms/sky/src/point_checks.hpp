#pragma once

// What `Points` may hold, and the messages for what they may not.

#include "space_positions.hpp"

namespace isokern::sky::detail {

ISOKERN_INLINE bool is_weight(double weight) {
  return weight == 0 || (core::abs(weight) >= 1e-100 && core::abs(weight) <= 1e100);
}

/// Throws InvalidArgument unless the columns make one form of position, and have one length.
template <class Exec>
Coordinates coordinates_of(const Points<Exec>& points) {
  const auto has = [](const auto&... columns) { return ((columns.size() != 0) || ...); };
  const bool cartesian = has(points.x, points.y, points.z);
  core::require(!cartesian || !has(points.ra, points.dec, points.distance, points.redshift),
                "give x, y and z, or else ra and dec, not both");
  core::require(!has(points.distance) || !has(points.redshift),
                "give distances or redshifts, not both");
  const std::size_t size = cartesian ? points.x.size() : points.ra.size();
  if (cartesian) {
    core::require_size("y", points.y.size(), size);
    core::require_size("z", points.z.size(), size);
  } else {
    core::require_size("dec", points.dec.size(), size);
  }
  if (has(points.distance)) core::require_size("distance", points.distance.size(), size);
  if (has(points.weight)) core::require_size("weight", points.weight.size(), size);
  if (has(points.patch)) core::require_size("patch", points.patch.size(), size);
  if (has(points.redshift)) {
    core::require_size("redshift", points.redshift.size(), size);
    core::require(points.omega_m.has_value(), "redshifts need omega_m, to become distances");
    const double omega_m = points.omega_m.value_or(0);
    core::require(omega_m >= 0 && omega_m <= 1, "omega_m is ", omega_m, ", expected 0 to 1");
  }
  if (cartesian) return Coordinates::cartesian;
  return has(points.distance, points.redshift) ? Coordinates::angles_and_distances
                                               : Coordinates::angles;
}

/// Throws InvalidArgument with what is wrong with `row`.
template <class Exec>
void refuse_row(const Points<Exec>& points, std::size_t row, core::WorkspaceScope<Exec>& scope) {
  // A column that is left out reads as 0, which each may hold.
  const auto read = [&](const auto& column) {
    return column.size() != 0 ? core::read(scope.exec(), core::packed(column, scope), row) : 0;
  };
  const double ra = read(points.ra);
  const double dec = read(points.dec);
  if (!is_position(ra, dec)) refuse_position(row, ra, dec);
  require_in_space(row, {read(points.x), read(points.y), read(points.z)});
  const double distance = read(points.distance);
  core::require(is_distance(distance), "point ", row, " has distance ", distance,
                ", expected 0 to 1e30");
  const double redshift = read(points.redshift);
  core::require(is_redshift(redshift), "point ", row, " has redshift ", redshift,
                ", expected 0 to ", max_redshift);
  const double weight = read(points.weight);
  core::require(is_weight(weight), "point ", row, " has weight ", weight,
                ", expected 0 or a size from 1e-100 to 1e100");
  core::require(false, "point ", row, " is in patch ", read(points.patch), ", expected 0 to ",
                max_patches - 1);
}

}  // namespace isokern::sky::detail
