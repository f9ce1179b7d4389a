#pragma once

// The names of the columns in a table of digis, links or hits, in files and from Python.

#include "io/table/columns.hpp"

namespace isokern::io {

inline const Aliases event_names = {"event", "event_id", "event_number", "ev",
                                    "evt",   "event_nr", "evt_id"};
inline const Aliases run_names = {"run", "run_number", "run_id"};
inline const Aliases lumi_names = {"lumi", "luminosity_block", "lumi_block", "lumi_section", "ls",
                                   "lb"};
inline const Aliases entry_names = {"entry"};
inline const Aliases time_names = {"timestamp", "time", "bx", "bunch_crossing"};
inline const Aliases module_names = {"module", "geometry_id", "module_id",
                                     "det",    "det_id",      "raw_id"};
/// Those of them that number modules through the whole detector.
inline const Aliases global_module_names = {"geometry_id", "det_id", "raw_id"};
inline const Aliases layer_names = {"layer_id", "layer"};
inline const Aliases volume_names = {"volume_id", "volume"};
inline const Aliases row_names = {"row", "ch0", "channel0"};
inline const Aliases col_names = {"col", "column", "ch1", "channel1"};
inline const Aliases channel_names = {"channel"};
inline const Aliases charge_names = {"charge", "electrons", "value", "adc", "activation"};
inline const Aliases particle_names = {"particle_id", "particle", "track_id", "tkId",
                                       "sim_track_id"};
inline const Aliases x_names = {"x", "x_global", "global_x", "xg"};
inline const Aliases y_names = {"y", "y_global", "global_y", "yg"};
inline const Aliases z_names = {"z", "z_global", "global_z", "zg"};

/// Whether a column is called like a counter, a truth or a measured value, and so is no key.
bool is_no_key(std::string_view name);

}  // namespace isokern::io
