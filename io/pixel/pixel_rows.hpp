#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/pixel/event_keys.hpp"
#include "io/pixel/event_store.hpp"
#include "io/pixel/geometry.hpp"
#include "io/pixel/keys.hpp"
#include "io/pixel/other_columns.hpp"
#include "io/pixel/trackml.hpp"

namespace isokern::io {

/// All the digis, or all the links, of a command's files.
struct PixelRows : EventKeys {
  enum class Kind { digis, links };

  PixelRows(Kind its_kind, RowOptions its_options, const Geometry* its_geometry)
      : EventKeys(std::move(its_options)), kind(its_kind), geometry(its_geometry) {}

  /// Adds a table. If it has no column of events, its first part is the event `number`, or else the
  /// next. `hits` gives the modules of one that names only hits. Throws InputError.
  void read(Table& table, std::optional<std::uint64_t> number, const HitTable* hits);

  /// Whether a table names hits in place of modules.
  [[nodiscard]] bool needs_hits(const Table& table) const;

  Kind kind;
  const Geometry* geometry;

  EventStore<PixelRow> store;
  Labels modules;                    ///< Of ModuleKey.
  bool has_packed_channels = false;  ///< And they are still packed.
  double largest_value = 0;          ///< A charge, or a pt.

  // Of digis.
  OtherColumns others;
  bool has_whole_charges = true;
  bool has_adc_counts = false;  ///< The charge is a column called adc, which was not chosen.
  bool has_acts_cells = false;
  std::int64_t invalid = 0;
};

}  // namespace isokern::io
