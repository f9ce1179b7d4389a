#pragma once

#include <cstdint>
#include <isokern/pixel/raw_types.hpp>
#include <isokern/pixel/tables.hpp>
#include <map>
#include <optional>
#include <vector>

#include "io/pixel/numbering.hpp"

namespace isokern::io {

/// The columns of pixel::MeasuredHits. Those that the files lack are empty.
struct MeasuredHitTable {
  std::vector<std::int64_t> event_offsets{0};
  std::vector<std::uint16_t> layer;
  std::vector<std::uint32_t> module;
  std::vector<float> x, y, z, r, sigma_x, sigma_y;
  std::vector<std::int16_t> length, iphi;
  std::vector<std::uint32_t> least_pixel;
  std::vector<std::uint64_t> particle;
  std::vector<std::uint64_t> id;  ///< The file's hit_id, or else the row in its event from 0.
};

/// Whole events, as the library takes them.
struct PixelBatch {
  std::vector<Event> events;
  std::vector<std::uint64_t> module_ids;  ///< What the files call each module of the tables.
  // One of these three is filled.
  pixel::DigiTable digis;
  pixel::RawTable raw;
  MeasuredHitTable hits;
  std::optional<pixel::LinkTable> links;
  /// For each event, the first pt given for each particle; only if it is asked for.
  std::vector<std::map<std::uint64_t, double>> pt;
  std::int64_t rounded_charges = 0;  ///< Those with more decimals than the scale keeps.
};

/// The most events of a batch. The library keeps tables with so many `entries` for each: one for
/// each module, and for each bin of phi in each layer.
inline std::size_t most_events(std::size_t entries) {
  constexpr std::size_t max_entries = std::size_t{1} << 21;
  return std::min<std::size_t>(1024, (max_entries - 1) / std::max<std::size_t>(entries, 1) + 1);
}

}  // namespace isokern::io
