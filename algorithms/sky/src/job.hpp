#pragma once

// From a call's arguments to a `Job`, and from its sums to a result. `Run` is called with the
// job, and runs it.

#include <isokern/core/detail/launch.hpp>
#include <isokern/core/detail/warp_team.hpp>
#include <isokern/core/error.hpp>
#include <isokern/sky/mismatch.hpp>
#include <isokern/sky/pair_counts.hpp>

#include "access.hpp"
#include "fold.hpp"
#include "shared_points.hpp"
#include "walk.hpp"

namespace isokern::sky::detail {

/// The count of `first` against `second`, or against itself if that is null.
template <class Exec>
Job make_job(const Exec& exec, const Catalogue<Exec>& first, const Catalogue<Exec>* second,
             const Bins& bins, const CountOptions& options, const DeviceHistogram& sums,
             core::WorkspaceScope<Exec>& scope) {
  core::require(options.share >= 0 && options.share < options.shares, "share is ", options.share,
                " of ", options.shares, " shares, which are numbered from 0");
  const EdgeTable& table = Access::table(bins);
  Job job{};
  job.first = Access::tree(first);
  job.second = Access::tree(second != nullptr ? *second : first);
  // Tiles are the larger unit, so the denser catalogue makes the tighter ones.
  if (job.second.tiles() > job.first.tiles()) std::swap(job.first, job.second);
  job.distinct_rows = second == nullptr;
  job.edges = scope.take_copy(table.edges).data();
  job.bins = static_cast<int>(bins.size());
  job.grid = table.grid;
  job.longest_chord = core::sqrt(table.edges.back().chord_squared);
  job.share = options.share;
  job.shares = options.shares;
  job.next_task = scope.template take_zeroed<std::int64_t>(1).data();
  job.sums = sums;

  // Tasks are made smaller until every worker has several.
  const std::int64_t wanted_tasks = 16 * (core::concurrency(exec) / core::default_lanes<Exec>);
  const std::int64_t later_tiles = job.first.tiles() - job.share;
  const std::int64_t tiles = later_tiles > 0 ? (later_tiles - 1) / job.shares + 1 : 0;
  job.root_level = job.second.top_level;
  while (job.root_level > 1 && tiles * job.second.nodes(job.root_level) < wanted_tasks) {
    --job.root_level;
  }
  job.tasks = tiles * job.second.nodes(job.root_level);
  return job;
}

template <class Exec, class Run>
PairTotals total_with(const Exec& exec, const Catalogue<Exec>& first, const Catalogue<Exec>* second,
                      const Bins& bins, const CountOptions& options, Workspace<Exec>& workspace,
                      const Run& run) {
  const core::Region region("isokern::sky::total_pairs");
  core::require(options.same_point >= 0, "same_point is ", options.same_point,
                ", expected a separation in degrees");
  if (second != nullptr && same_rows(first.summary(), second->summary())) second = nullptr;
  if (second != nullptr) require_bins_beyond_rounding(options.same_point, bins, "two catalogues");
  PairTotals totals;
  RawTotals& result = raw(totals);
  result = outline_totals(first.summary(), second != nullptr ? &second->summary() : nullptr, bins);
  const auto count = [&](const Bins& counted, std::size_t first_column) {
    DeviceHistogram sums{.patches = result.patches, .bins = static_cast<int>(counted.size())};
    const std::size_t entries = bands_of(result) * sums.rows_a_band() * counted.size();
    core::WorkspaceScope<Exec> scope(exec, workspace);
    const auto counts = scope.template take_zeroed<std::int64_t>(entries);
    const auto weights = scope.template take_zeroed<Wide>(result.weights.empty() ? 0 : entries);
    sums.counts = counts.data();
    if (weights.size() != 0) sums.weights = weights.data();
    run(make_job(exec, first, second, counted, options, sums, scope));
    fold_histogram(to_host(exec, counts), to_host(exec, weights), first_column, result);
  };
  count(bins, 0);
  const double reach = self_pair_reach(result, bins, options.same_point);
  if (reach > 0) count(Bins({0, reach}), bins.size());
  return totals;
}

}  // namespace isokern::sky::detail
