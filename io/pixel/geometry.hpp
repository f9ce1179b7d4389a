#pragma once

#include <algorithm>
#include <cstdint>
#include <isokern/pixel/types.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace isokern::io {

template <class T>
std::optional<std::uint32_t> place_in(const std::vector<T>& sorted, const T& value) {
  const auto place = std::ranges::lower_bound(sorted, value);
  if (place == sorted.end() || *place != value) return std::nullopt;
  return place - sorted.begin();
}

inline constexpr int max_layers = 1024;
inline constexpr std::size_t max_layer_pairs = 4096;

/// A table of modules in CMS's layout or in TrackML's, and what goes with that layout.
struct Geometry {
  std::string path;
  std::vector<std::uint64_t> ids;  ///< What files call the modules, in ascending order.
  std::vector<pixel::Module> modules;
  int layers = 0;
  /// In TrackML's layout, each layer's volume_id and layer_id, in ascending order.
  std::vector<std::pair<std::int64_t, std::int64_t>> layer_ids;
  pixel::Estimator estimator = pixel::Estimator::centroid;
  double units_per_cm = 1;

  [[nodiscard]] std::optional<std::uint32_t> index_of(std::uint64_t id) const;
};

Geometry read_geometry(const std::string& path);

/// `inner` and `outer` are layers' numbers; beside `inner_volume` and `outer_volume`, layer_ids.
std::vector<pixel::LayerPair> read_layer_pairs(const std::string& path, const Geometry& geometry);

}  // namespace isokern::io
