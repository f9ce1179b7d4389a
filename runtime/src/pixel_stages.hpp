#pragma once

#include <isokern/pixel/association.hpp>
#include <isokern/pixel/doublets.hpp>
#include <isokern/runtime/pixel_results.hpp>

#include "call.hpp"

namespace isokern::runtime {

/// Calls `visit(a.column, b.column)` for each array of one stage, in any of its forms.
void each_duplicates_column(auto& a, const auto& b, const auto& visit) {
  visit(a.keep, b.keep);
  visit(a.repeats, b.repeats);
}

void each_clusters_column(auto& a, const auto& b, const auto& visit) {
  a.modules = b.modules;
  visit(a.of_digi, b.of_digi);
  visit(a.module_offsets, b.module_offsets);
  visit(a.module, b.module);
  visit(a.first_digi, b.first_digi);
  visit(a.size, b.size);
  visit(a.charge, b.charge);
  visit(a.box, b.box);
}

void each_hits_column(auto& a, const auto& b, const auto& visit) {
  a.layers = b.layers;
  visit(a.bin_offsets, b.bin_offsets);
  visit(a.cluster, b.cluster);
  visit(a.local_x, b.local_x);
  visit(a.local_y, b.local_y);
  visit(a.x, b.x);
  visit(a.y, b.y);
  visit(a.z, b.z);
  visit(a.r, b.r);
  visit(a.iphi, b.iphi);
}

void each_association_column(auto& a, const auto& b, const auto& visit) {
  visit(a.leaders, b.leaders);
  visit(a.offsets, b.offsets);
  visit(a.shares, b.shares);
}

void each_doublets_column(auto& a, const auto& b, const auto& visit) {
  visit(a.pair_offsets, b.pair_offsets);
  visit(a.list, b.list);
}

inline constexpr auto point_to = [](auto& span, const auto& array) {
  span = {array.data(), array.size()};
};

/// The outputs of all stages.
template <class Exec>
struct PixelStages {
  pixel::Clusters<Exec> clusters;
  pixel::Hits<Exec> hits;
  pixel::Association<Exec> association;
  GrowingArray<pixel::Share, Exec> by_particle;
  pixel::Doublets<Exec> doublets;
  Workspace<Exec> mirror;  ///< Holds a GPU's outputs in pinned memory.
};

/// The counts of `from`, and each array as `visit(array, from's)` sets it.
template <class Results>
Results with_each_column(const PixelResultsInPlace& from, const auto& visit) {
  Results to;
  to.status = from.status;
  to.events = from.events;
  to.module_ids = from.module_ids;
  each_duplicates_column(to.duplicates, from.duplicates, visit);
  each_clusters_column(to.clusters, from.clusters, visit);
  each_hits_column(to.hits, from.hits, visit);
  each_association_column(to.association, from.association, visit);
  visit(to.association.by_particle, from.association.by_particle);
  each_doublets_column(to.doublets, from.doublets, visit);
  return to;
}

/// A copy that is valid until `mirror` is next used.
template <class Exec>
PixelResultsInPlace pinned_copy(const Exec& exec, Schedule schedule,
                                const PixelResultsInPlace& from, Workspace<Exec>& mirror) {
  Call call(exec, schedule);
  detail::WorkspaceScope<Exec> scope(exec, mirror);
  auto to = with_each_column<PixelResultsInPlace>(
      from, [&]<class T>(std::span<const T>& column, std::span<const T> values) {
        const std::span<T> room = scope.template take_pinned<T>(values.size());
        call.copy_back(values.data(), room, true);
        column = room;
      });
  call.finish();
  return to;
}

template <class Exec>
PixelResults host_copy(const Exec& exec, Schedule schedule, const PixelResultsInPlace& from) {
  Call call(exec, schedule);
  const auto copy = [&](auto& column, const auto& values) {
    if constexpr (detail::is_gpu<Exec>) {
      column.resize(values.size());
      call.copy_back(values.data(), std::span(column));
    } else {
      column.assign(values.begin(), values.end());
    }
  };
  auto to = with_each_column<PixelResults>(from, copy);
  call.finish();
  return to;
}

}  // namespace isokern::runtime
