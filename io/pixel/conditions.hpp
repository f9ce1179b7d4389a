#pragma once

// Cabling, gains, hit errors and the beam spot, as tables or as Patatrack's binary files;
// docs/raw-data.md has the formats. Failures throw InputError. `read_geometry` reads cpefast.bin.

#include <array>
#include <isokern/pixel/raw_types.hpp>
#include <vector>

#include "io/pixel/binary_input.hpp"
#include "io/pixel/geometry.hpp"

namespace isokern::io {

/// Without a geometry, the modules of a cabling or of gains are numbers below this.
inline constexpr std::uint32_t max_plain_modules = 1U << 20;

/// A module's place in `geometry`, or its own number if that is null. Nothing if it has none.
std::optional<std::uint32_t> place_of_module(const Geometry* geometry, std::uint64_t id);

struct Cabling {
  FileReport file;
  /// Their modules are places in the geometry; without one, the file's numbers.
  std::vector<pixel::Chip> chips;
  std::int64_t left_out = 0;  ///< Chips that are marked bad, or whose module is not to be unpacked.
  /// Only without a geometry, from a file with CMS's det_ids: the layer and the size of each
  /// module up to the highest, which is what gains and clusters need.
  std::vector<pixel::Module> modules;
};

/// A table of fed,link,roc,det_id,chip,module or of fed,link,roc,module,row0,row_step,col0,col_step
/// [,layout], either perhaps with a column `bad`; or cablingMap.bin. `geometry` may be null.
Cabling read_cabling(OpenFile input, const Geometry* geometry,
                     const ColumnChoices& choices = {"", {}});

struct Gains {
  FileReport file;
  /// Its modules are as those of a Cabling. Those that the geometry lacks are left out.
  pixel::GainTable table;
  bool states_scale = false;  ///< Whether the steps, the minima and the flags are the file's own.
};

/// A table of module,col,half,gain_byte,pedestal_byte; or gain.bin. `geometry` may be null.
Gains read_gains(OpenFile input, const Geometry* geometry, const ColumnChoices& choices = {"", {}});

/// Gives every module of `geometry` its errors, in the geometry's unit, from a table of module,
/// sx_many,sx_one,sx_one_big,sy_many,sy_one,sy_one_big[,sx_edge,sy_edge]. Without the last two,
/// those are CMS's.
FileReport read_hit_errors(OpenFile input, Geometry& geometry,
                           const ColumnChoices& choices = {"", {}});

/// The x, y and z in beamspot.bin, in cm.
std::array<double, 3> read_beam_spot(OpenFile input);

}  // namespace isokern::io
