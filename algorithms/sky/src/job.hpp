#pragma once

#include <isokern/core/error.hpp>
#include <isokern/sky/pair_counts.hpp>

#include "walk.hpp"

namespace isokern::sky::detail {

struct Access {
  static const EdgeTable& table(const Bins& bins) { return bins.table_; }
  template <class Exec>
  static const Tree& tree(const Catalogue<Exec>& catalogue) {
    return catalogue.tree_;
  }
};

/// Checks the arguments, zeroes `counts` and describes the count of `first` against `second`, or
/// against itself if that is null. Its tasks are made small until there are `wanted_tasks`.
template <class Exec>
Job make_job(const Exec& exec, const Catalogue<Exec>& first, const Catalogue<Exec>* second,
             const Bins& bins, const CountOptions& options, std::int64_t wanted_tasks,
             Array<std::int64_t, Exec> counts, core::Frame<Exec>& frame) {
  core::require_size("counts", counts.size(), bins.size());
  core::require(options.share >= 0 && options.share < options.shares, "share is ", options.share,
                " of ", options.shares, " shares, which are numbered from 0");
  core::fill_zero(exec, counts);
  const EdgeTable& table = Access::table(bins);
  Job job{};
  job.first = Access::tree(first);
  job.second = Access::tree(second != nullptr ? *second : first);
  job.distinct_rows = second == nullptr;
  job.edges = frame.take_copy(table.edges).data();
  job.bins = static_cast<int>(bins.size());
  job.grid = table.grid;
  job.longest_chord = core::sqrt(table.edges.back().chord_squared);
  job.share = options.share;
  job.shares = options.shares;
  job.next_task = frame.template take_zeroed<std::int64_t>(1).data();
  job.counts = counts.data();

  const std::int64_t later_tiles = job.first.tiles() - job.share;
  const std::int64_t tiles = later_tiles > 0 ? (later_tiles - 1) / job.shares + 1 : 0;
  job.root_level = job.second.top_level;
  while (job.root_level > 1 && tiles * job.second.nodes(job.root_level) < wanted_tasks) {
    --job.root_level;
  }
  job.tasks = tiles * job.second.nodes(job.root_level);
  return job;
}

}  // namespace isokern::sky::detail
