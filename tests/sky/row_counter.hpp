#pragma once

#include <isokern/sky/pair_counts.hpp>
#include <type_traits>
#include <vector>

#include "validation/reference/sky.hpp"
#include "validation/reference/sky_space.hpp"

namespace isokern::test {

/// Calls the library on the reference's rows, on the sphere or in space.
template <class Exec, class Rows>
struct RowCounter {
  static constexpr bool in_space = std::is_same_v<Rows, reference::SpaceRows>;

  Exec exec;
  Workspace<Exec> workspace;

  sky::Points<Exec> points(const Rows& rows) {
    sky::Points<Exec> points;
    points.weight = to_device(exec, rows.weight);
    points.patch = to_device(exec, rows.patch);
    if constexpr (in_space) {
      points.x = to_device(exec, rows.x);
      points.y = to_device(exec, rows.y);
      points.z = to_device(exec, rows.z);
    } else {
      points.ra = to_device(exec, rows.ra);
      points.dec = to_device(exec, rows.dec);
    }
    return points;
  }
  sky::Catalogue<Exec> sort(const Rows& rows) { return {exec, points(rows), workspace}; }

  std::vector<std::int64_t> count(const Rows& first, const Rows* second, const sky::Bins& bins) {
    const auto counts = allocate<std::int64_t>(exec, "counts", bins.size());
    if (second != nullptr) {
      sky::count_pairs(exec, sort(first), sort(*second), bins, {}, counts, workspace);
    } else {
      sky::count_pairs(exec, sort(first), bins, {}, counts, workspace);
    }
    return to_host(exec, counts);
  }

  /// In space the separations are summed too.
  static sky::CountOptions usual_options() {
    sky::CountOptions options;
    options.mean_separation = in_space;
    return options;
  }

  sky::PairTotals total(const Rows& first, const Rows* second, const sky::Bins& bins,
                        sky::CountOptions options = usual_options()) {
    if (second == nullptr) return sky::total_pairs(exec, sort(first), bins, options, workspace);
    return sky::total_pairs(exec, sort(first), sort(*second), bins, options, workspace);
  }
};

}  // namespace isokern::test
