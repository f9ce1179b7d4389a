#pragma once

// From a call's arguments to its jobs, and from their sums to a result. `Run` is called with a
// `SphereJob` or a `SpaceCount`, and runs it.

#include <isokern/core/detail/launch.hpp>
#include <isokern/core/detail/warp_team.hpp>
#include <isokern/core/error.hpp>
#include <isokern/sky/mismatch.hpp>
#include <isokern/sky/pair_counts.hpp>

#include "access.hpp"
#include "fold.hpp"
#include "shared_points.hpp"
#include "space_count.hpp"
#include "sphere_block.hpp"

namespace isokern::sky::detail {

/// The pairs of `first` with `second`, or with itself if that is null.
template <class Exec>
struct Pairs {
  const Catalogue<Exec>& first;
  const Catalogue<Exec>* second;
  const Bins& bins;
  CountOptions options;

  [[nodiscard]] const Catalogue<Exec>& other() const { return second != nullptr ? *second : first; }
  /// Tiles are the larger unit, so the denser catalogue makes the tighter ones.
  [[nodiscard]] bool tiles_are_of_second() const {
    return Access::tree(other()).tiles() > Access::tree(first).tiles();
  }
  [[nodiscard]] const Catalogue<Exec>& in_tiles() const {
    return tiles_are_of_second() ? other() : first;
  }
  [[nodiscard]] const Catalogue<Exec>& in_leaves() const {
    return tiles_are_of_second() ? first : other();
  }

  void check() const {
    core::require(options.share >= 0 && options.share < options.shares, "share is ", options.share,
                  " of ", options.shares, " shares, which are numbered from 0");
    for (const Catalogue<Exec>* catalogue : {&first, &other()}) {
      const bool in_space = catalogue->summary().in_space();
      core::require(catalogue->size() == 0 || in_space == (bins.mode() != Mode::theta),
                    in_space ? "bins of angle need points on the sky, with ra and dec alone"
                             : "bins of r, smu and rppi need points in space: x, y and z, or a "
                               "distance or a redshift beside ra and dec");
    }
  }
};

template <class Exec, class Geometry>
Job<Geometry> make_job(const Pairs<Exec>& pairs, const Geometry& geometry,
                       const DeviceHistogram& sums, double separation_scale,
                       core::WorkspaceScope<Exec>& scope) {
  Job<Geometry> job{.first = Access::tree(pairs.in_tiles()),
                    .second = Access::tree(pairs.in_leaves()),
                    .distinct_rows = pairs.second == nullptr,
                    .geometry = geometry,
                    .share = pairs.options.share,
                    .shares = pairs.options.shares,
                    .whole = {},
                    .next_task = scope.template take_zeroed<std::int64_t>(1).data(),
                    .sums = sums,
                    .separation_scale = separation_scale};
  const std::int64_t later_tiles = job.first.tiles() - job.share;
  job.whole = {job.share, later_tiles > 0 ? (later_tiles - 1) / job.shares + 1 : 0, 0,
               static_cast<int>(job.second.nodes(0)),
               fan_out_bits * core::max(job.second.top_level, 1)};
  // Tasks are made smaller until every worker has several.
  const std::int64_t wanted_tasks =
      16 * (core::concurrency(scope.exec()) / core::default_lanes<Exec>);
  while (job.whole.run_bits > fan_out_bits && job.whole.tasks() < wanted_tasks) {
    job.whole.run_bits -= fan_out_bits;
  }
  return job;
}

/// Adds the pairs to `sums`. `separation_scale` is that of a `Job`.
template <class Exec, class Run>
void add_pairs(const Pairs<Exec>& pairs, const DeviceHistogram& sums, double separation_scale,
               core::WorkspaceScope<Exec>& scope, const Run& run) {
  const Bins& bins = pairs.bins;
  if (bins.mode() == Mode::theta) {
    const EdgeTable& table = Access::table(bins);
    const SphereGeometry geometry{scope.take_copy(table.edges).data(), sums.bins, table.grid,
                                  core::sqrt(table.edges.back().chord_squared)};
    return run(make_job(pairs, geometry, sums, separation_scale, scope));
  }
  const double* edges = scope.take_copy(edges_of(bins)).data();
  const auto count = [&](bool reversed, bool mirrored) {
    const SpaceGeometry geometry =
        make_geometry(bins, edges, reversed, mirrored, pairs.options.same_point);
    run(SpaceCount{make_job(pairs, geometry, sums, separation_scale, scope), bins,
                   Access::groups(pairs.in_tiles()), Access::groups(pairs.in_leaves())});
  };
  const bool both_orders = pairs.second == nullptr && bins.is_oriented();
  count(pairs.tiles_are_of_second(), both_orders && has_mirrored_cells(bins));
  if (both_orders && !has_mirrored_cells(bins)) count(true, false);
}

/// Adds the pairs to `totals`, with their bin 0 in `first_column`.
template <class Exec, class Run>
void total_counts(const Exec& exec, const Pairs<Exec>& pairs, std::size_t first_column,
                  RawTotals& totals, Workspace<Exec>& workspace, const Run& run) {
  DeviceHistogram sums{.patches = totals.patches, .bins = static_cast<int>(pairs.bins.size())};
  const std::size_t entries = bands_of(totals) * sums.rows_a_band() * pairs.bins.size();
  core::WorkspaceScope<Exec> scope(exec, workspace);
  const auto counts = scope.template take_zeroed<std::int64_t>(entries);
  const auto weights = scope.template take_zeroed<Wide>(totals.weights.empty() ? 0 : entries);
  sums.counts = counts.data();
  if (weights.size() != 0) sums.weights = weights.data();
  add_pairs(pairs, sums, 0, scope, run);
  fold_histogram(to_host(exec, counts), to_host(exec, weights), first_column, totals);
}

/// Each pair's weight times its separation is rounded to an integer, and those are summed exactly.
template <class Exec, class Run>
void total_separations(const Exec& exec, const Pairs<Exec>& pairs, RawTotals& totals,
                       Workspace<Exec>& workspace, const Run& run) {
  // A term is then about as large as a product of two weights.
  int exponent = -std::ilogb(pairs.bins.edges().back()) - 1;
  for (const CatalogueSummary* summary : {&totals.first, &totals.second}) {
    if (!summary->weighted) exponent += weight_bits;
  }
  core::WorkspaceScope<Exec> scope(exec, workspace);
  const std::size_t entries = bands_of(totals) * totals.bins;
  const auto separations = scope.template take_zeroed<Wide>(entries);
  const DeviceHistogram sums{.counts = scope.template take_zeroed<std::int64_t>(entries).data(),
                             .weights = separations.data(),
                             .bins = static_cast<int>(totals.bins)};
  add_pairs(pairs, sums, std::ldexp(1.0, exponent), scope, run);
  totals.separations = to_host(exec, separations);
  totals.separation_unit = std::ldexp(1.0, -exponent);
}

template <class Exec, class Run>
PairTotals total_with(const Exec& exec, Pairs<Exec> pairs, Workspace<Exec>& workspace,
                      const Run& run) {
  const core::Region region("isokern::sky::total_pairs");
  const Bins& bins = pairs.bins;
  const double asked = pairs.options.same_point;
  pairs.check();
  core::require(asked >= 0, "same_point is ", asked, ", expected a separation");
  if (same_rows(pairs.first.summary(), pairs.other().summary())) pairs.second = nullptr;
  if (pairs.second != nullptr) require_bins_beyond_rounding(asked, bins, "two catalogues");
  PairTotals totals;
  RawTotals& result = raw(totals);
  result = outline_totals(pairs.first.summary(),
                          pairs.second != nullptr ? &pairs.second->summary() : nullptr, bins);
  const double reach = self_pair_reach(result, bins, asked);
  pairs.options.same_point = reach;
  total_counts(exec, pairs, 0, result, workspace, run);
  if (pairs.options.mean_separation) total_separations(exec, pairs, result, workspace, run);
  if (reach > 0) {
    const Bins near = bins.mode() == Mode::theta ? Bins({0, reach})
                                                 : Bins::r({0, reach}, {.box = bins.space().box});
    const CountOptions share{pairs.options.share, pairs.options.shares};
    total_counts(exec, {pairs.first, pairs.second, near, share}, bins.size(), result, workspace,
                 run);
  }
  return totals;
}

}  // namespace isokern::sky::detail
