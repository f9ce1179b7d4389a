#pragma once

// The arrays of each stage, named once for all the forms in which they are held.

#include <isokern/runtime/pixel.hpp>

namespace isokern::runtime {

/// Calls `visit(a.column, b.column)` for each array of one stage, in any of its forms.
void each_words_column(auto& a, const auto& b, const auto& visit) {
  visit(a.kind, b.kind);
  visit(a.module, b.module);
  visit(a.row, b.row);
  visit(a.col, b.col);
  visit(a.adc, b.adc);
  visit(a.charge, b.charge);
  visit(a.counts, b.counts);
}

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
  visit(a.layer, b.layer);
  visit(a.module, b.module);
  visit(a.sigma_x, b.sigma_x);
  visit(a.sigma_y, b.sigma_y);
  visit(a.length, b.length);
  visit(a.least_pixel, b.least_pixel);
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

void each_connections_column(auto& a, const auto& b, const auto& visit) {
  visit(a.offsets, b.offsets);
  visit(a.list, b.list);
  visit(a.killed, b.killed);
}

void each_tracks_column(auto& a, const auto& b, const auto& visit) {
  a.width = b.width;
  visit(a.event_offsets, b.event_offsets);
  visit(a.status, b.status);
  visit(a.length, b.length);
  visit(a.hits, b.hits);
  visit(a.doublets, b.doublets);
  visit(a.fate, b.fate);
  visit(a.fit, b.fit);
}

inline constexpr auto point_to = [](auto& span, const auto& array) {
  span = {array.data(), array.size()};
};

/// The counts of `from`, and each array of `parts` as `visit(array, from's)` sets it.
template <class Results>
Results with_each_column(const auto& from, const PixelParts& parts, const auto& visit) {
  Results to;
  to.status = from.status;
  to.events = from.events;
  to.module_ids = from.module_ids;
  to.connections.count = from.connections.count;
  if (parts.words) each_words_column(to.words, from.words, visit);
  if (parts.duplicates) each_duplicates_column(to.duplicates, from.duplicates, visit);
  if (parts.clusters) each_clusters_column(to.clusters, from.clusters, visit);
  if (parts.hits) each_hits_column(to.hits, from.hits, visit);
  if (parts.association) {
    each_association_column(to.association, from.association, visit);
    visit(to.association.by_particle, from.association.by_particle);
  }
  if (parts.doublets) each_doublets_column(to.doublets, from.doublets, visit);
  if (parts.connections) each_connections_column(to.connections, from.connections, visit);
  if (parts.tracks) each_tracks_column(to.tracks, from.tracks, visit);
  return to;
}

}  // namespace isokern::runtime
