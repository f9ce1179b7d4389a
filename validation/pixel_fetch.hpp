#pragma once

#include <isokern/pixel/reconstruct.hpp>

#include "runtime/src/pixel_columns.hpp"

namespace isokern {

/// A visitor for the runtime's lists of columns, which copies each to the host.
template <class Exec>
auto copier_to_host(const Exec& exec) {
  return [&exec](auto& column, const auto& array) { column = to_host(exec, array); };
}

/// The library's outputs in the form that the audits read.
template <class Exec>
runtime::PixelResults fetch(const Exec& exec, const pixel::Reconstruction<Exec>& stages,
                            pixel::Status status) {
  runtime::PixelResults results;
  results.status = status;
  results.events = stages.clusters.events;
  results.connections.count = static_cast<std::int64_t>(stages.connections.list.size());
  const auto copy = copier_to_host(exec);
  runtime::each_duplicates_column(results.duplicates, stages.clusters.duplicates, copy);
  runtime::each_clusters_column(results.clusters, stages.clusters, copy);
  runtime::each_hits_column(results.hits, stages.hits, copy);
  runtime::each_doublets_column(results.doublets, stages.doublets, copy);
  runtime::each_connections_column(results.connections, stages.connections, copy);
  runtime::each_tracks_column(results.tracks, stages.tracks, copy);
  return results;
}

inline pixel::ChainOptions chain_options(const runtime::PixelSetup& setup) {
  return {setup.clustering, setup.hits.value_or(pixel::HitOptions()), setup.pairs, setup.doublets,
          setup.tracks};
}

}  // namespace isokern
