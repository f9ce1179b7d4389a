#pragma once

// Which columns of a catalogue hold RA and Dec, and in which units.

#include <string>
#include <vector>

#include "io/catalogue/catalogue.hpp"

namespace isokern::io {

struct AngleColumns {
  std::size_t ra;
  std::size_t dec;
  AngleUnit ra_unit;
  AngleUnit dec_unit;
};

/// `unnamed` says that the columns' names, if any, may be a title.
bool has_angle_columns(const Columns& columns, const CatalogueChoices& choices, bool unnamed);

/// Throws InputError.
AngleColumns choose_angle_columns(const Columns& columns, const CatalogueChoices& choices,
                                  bool unnamed, std::vector<std::string>& doubts);

}  // namespace isokern::io
