#pragma once

// How the name of a column says that it holds RA or Dec, and in which unit.

#include <optional>
#include <string_view>

#include "io/catalogue/angles.hpp"
#include "io/table/columns.hpp"

namespace isokern::io {

inline const Aliases ra_names = {"ra",         "raj2000", "raicrs",         "ra2000",
                                 "alphaj2000", "alpha",   "rightascension", "ascension"};
inline const Aliases dec_names = {"dec",        "decj2000", "dej2000",    "decicrs",
                                  "deicrs",     "dec2000",  "de",         "decl",
                                  "deltaj2000", "delta",    "declination"};

/// A column with one of `names`, which may have a unit at its end.
std::optional<std::size_t> find_angle(const Columns& columns, Aliases names);

std::optional<AngleUnit> unit_in_name(std::string_view name);

}  // namespace isokern::io
