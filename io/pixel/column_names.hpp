#pragma once

// The names of the columns in a table of digis or links, in files and from Python.

#include "io/table/columns.hpp"

namespace isokern::io {

inline const Aliases event_names = {"event", "event_id", "event_number", "ev", "evt"};
inline const Aliases run_names = {"run", "run_number"};
inline const Aliases module_names = {"module", "module_id", "det"};
inline const Aliases row_names = {"row", "ch0"};
inline const Aliases col_names = {"col", "column", "ch1"};
inline const Aliases charge_names = {"charge", "electrons", "value", "adc"};
inline const Aliases particle_names = {"particle_id", "particle", "track_id", "tkId"};

}  // namespace isokern::io
