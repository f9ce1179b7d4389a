#pragma once

#include <span>

#include "io/table/table.hpp"

namespace isokern::io {

/// For a table whose positions were read as degrees by default: throws InputError if the text above
/// its rows gives them another unit.
void check_mentioned_units(const Table& table, std::size_t dec_column, std::span<const double> ra,
                           std::span<const double> dec);

}  // namespace isokern::io
