#pragma once

// Checks that the tables of a detector have in common.

#include <cstdint>

#include "io/table/roles.hpp"
#include "io/table/row.hpp"

namespace isokern::io {

/// These fail the row unless its cell is so.
double positive(Row& row, std::size_t column);
float positive_float(Row& row, std::size_t column, double scale);
std::int64_t between(Row& row, std::size_t column, std::int64_t least, std::int64_t most);

/// Throws InvalidArgument if a column was chosen for a role that the table does not have.
void require_known_roles(const ColumnChoices& choices, const FileReport& report);

/// What takes a column of lengths to a unit of which `units_per_cm` make a centimetre; 1 unless it
/// states its own. Throws InputError for an unknown one.
double length_scale(const Columns& columns, std::size_t column, double units_per_cm);

}  // namespace isokern::io
