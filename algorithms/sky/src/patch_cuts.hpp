#pragma once

// Where a row stands among the cuts between patches, on any backend, and the making of those cuts.

#include <functional>
#include <isokern/sky/patches.hpp>

#include "periodic.hpp"
#include "space_limits.hpp"

namespace isokern::sky::detail {

/// Columns of position, of which those that were not given are null.
struct PlaceColumns {
  const double* ra = nullptr;
  const double* dec = nullptr;
  const double* distance = nullptr;
  const double* redshift = nullptr;
  const double* x = nullptr;
  const double* y = nullptr;
  const double* z = nullptr;
  double omega_m = 0;
};

/// Gives rows their places in a division: unit vectors on the sky, and positions in space.
struct Placer {
  PlaceColumns columns;
  bool in_space;
  Vector<double> box;

  /// Whether the row's columns are within their limits.
  [[nodiscard]] ISOKERN_INLINE bool has_place(std::int64_t row) const {
    if (columns.x != nullptr) return is_in_space({columns.x[row], columns.y[row], columns.z[row]});
    if (!is_position(columns.ra[row], columns.dec[row])) return false;
    if (columns.distance != nullptr) return is_distance(columns.distance[row]);
    return columns.redshift == nullptr || is_redshift(columns.redshift[row]);
  }

  [[nodiscard]] ISOKERN_INLINE Vector<double> place(std::int64_t row) const {
    if (columns.x != nullptr) {
      const Vector<double> p{columns.x[row], columns.y[row], columns.z[row]};
      if (in_space) return image_in_box(p, box);
      const double length = norm(p);
      return length > 0 ? Vector<double>{p.x / length, p.y / length, p.z / length} : p;
    }
    const Vector<double> u = unit_vector(columns.ra[row], columns.dec[row]);
    if (!in_space) return u;
    const double distance = columns.distance != nullptr
                                ? columns.distance[row]
                                : comoving_distance(columns.redshift[row], columns.omega_m);
    return image_in_box(distance * u, box);
  }
};

/// Throws InvalidArgument if `division` is in space, and the `columns` of some rows are not.
Placer placer_for(const Division& division, const PlaceColumns& columns);

ISOKERN_INLINE bool comes_before(const Vector<double>& normal, const Vector<double>& a,
                                 const Vector<double>& b) {
  const double height_a = dot(normal, a);
  const double height_b = dot(normal, b);
  if (height_a != height_b) return height_a < height_b;
  if (a.x != b.x) return a.x < b.x;
  return a.y != b.y ? a.y < b.y : a.z < b.z;
}

ISOKERN_INLINE std::int32_t patch_of(const Vector<double>& place, const Cut* cuts,
                                     std::int32_t patches) {
  std::int32_t first = 0;
  for (std::int32_t last = patches; last - first >= 2;) {
    const std::int32_t middle = (first + last) / 2;
    (comes_before(cuts[middle].normal, place, cuts[middle].pivot) ? last : first) = middle;
  }
  return first;
}

/// A division without its cuts. Throws InvalidArgument for a `count` or a side out of range.
Division start_division(bool in_space, const std::optional<std::array<double, 3>>& box,
                        std::int64_t count);

/// Calls a task for each number below a count, in any order or at once.
using RunTasks = std::function<void(std::int64_t, const std::function<void(std::int64_t)>&)>;

/// Sets the cuts of `division` from the rows' `places`, and their `weight` if they have any.
void cut(Division& division, std::vector<Vector<double>> places, std::span<const double> weight,
         const RunTasks& run_tasks);

}  // namespace isokern::sky::detail
