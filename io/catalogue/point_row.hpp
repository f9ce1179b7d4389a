#pragma once

// From a row of a catalogue's table to a point.

#include "io/catalogue/point_columns.hpp"
#include "io/table/binary_rows.hpp"
#include "io/table/row.hpp"

namespace isokern::io {

/// Nothing that is observed has a higher redshift, and no sample lies within so many km/s. So this
/// tells redshifts from cz, and from marks such as 99.
inline constexpr double highest_redshift = 50;

/// Adds to `part` a double for each coordinate, and then for the weight and the patch if there are
/// such columns. Angles are in degrees, and cz has become a redshift. A row that is not selected
/// joins `part.skipped`, but not the tally of those that lack a value. Throws InputError.
void add_point(const PointColumns& at, bool skip_missing, Row& row, Part& part);
void add_point(const PointColumns& at, bool skip_missing, BinaryRow& row, Part& part);

}  // namespace isokern::io
