#pragma once

#include "io/table/sample_rows.hpp"

namespace isokern::io {

/// The delimiter that sets the most numbers apart. Blanks come last, as text cells hold them too.
char choose_separator(const SampleLines& lines);

}  // namespace isokern::io
