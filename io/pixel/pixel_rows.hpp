#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <vector>

#include "io/pixel/event_store.hpp"
#include "io/pixel/geometry.hpp"
#include "io/pixel/keys.hpp"
#include "io/pixel/other_columns.hpp"
#include "io/pixel/trackml.hpp"

namespace isokern::io {

/// What the parts of an input are, where they could be several events or pieces of the same.
enum class PartsAre { unstated, separate, joined };

/// How tables of digis, or of links, are read.
struct RowOptions {
  /// For the roles event, run, lumi, time, module, layer, volume, row, col, channel, and charge, or
  /// particle and pt.
  ColumnChoices columns = {};
  PartsAre parts = PartsAre::unstated;
  std::optional<double> time_step = {};
  /// The bits of the column in CMS's packed channel, (row << bits) | col.
  std::optional<int> channel_bits = {};
};

using EventFields = std::bitset<event_fields>;

/// All the digis, or all the links, of a command's files.
struct PixelRows {
  enum class Kind { digis, links };

  PixelRows(Kind its_kind, RowOptions its_options, const Geometry* its_geometry)
      : kind(its_kind), options(std::move(its_options)), geometry(its_geometry) {}

  /// Adds a table. If it has no column of events, its first part is the event `number`, or else the
  /// next. `hits` gives the modules of one that names only hits. Throws InputError.
  void read(Table& table, std::optional<std::uint64_t> number, const HitTable* hits);

  /// Whether a table names hits in place of modules.
  [[nodiscard]] bool needs_hits(const Table& table) const;

  Kind kind;
  RowOptions options;
  const Geometry* geometry;

  EventStore store;
  Labels events;       ///< Of EventKey.
  Labels modules;      ///< Of ModuleKey.
  EventFields fields;  ///< Those that the tables have as columns.
  std::uint64_t parts = 0;
  std::vector<FileReport> files;
  bool has_packed_channels = false;  ///< And they are still packed.

  // Of digis.
  OtherColumns others;
  double largest_charge = 0;
  bool has_whole_charges = true;
  bool has_adc_counts = false;  ///< The charge is a column called adc, which was not chosen.
  bool has_acts_cells = false;
  std::int64_t invalid = 0;
};

}  // namespace isokern::io
