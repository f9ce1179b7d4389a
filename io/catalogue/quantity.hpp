#pragma once

// What the name or the unit of a column says that it holds.

#include <string>
#include <vector>

#include "io/table/columns.hpp"

namespace isokern::io {

enum class Quantity { unknown, angle, coordinate, distance, redshift, cz, weight };

/// A column called z is a redshift, though it may also serve as a coordinate.
Quantity quantity_of(const Columns& columns, std::size_t column);

/// Throws InputError if `column` plainly holds something other than `wanted`. A user who gave its
/// number as `choice` for `option` is taken at their word, and gets one of the `doubts`.
void require_quantity(const Columns& columns, std::size_t column, Quantity wanted,
                      const std::string& option, const std::string& choice,
                      std::vector<std::string>& doubts);

}  // namespace isokern::io
