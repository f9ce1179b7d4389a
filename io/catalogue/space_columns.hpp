#pragma once

// Which columns of a catalogue place its points in space: x, y and z, or the one beside RA and Dec.

#include <string>
#include <vector>

#include "io/catalogue/catalogue.hpp"

namespace isokern::io {

/// `unnamed` says that the columns' names, if any, may be a title.
bool has_space_columns(const Columns& columns, const CatalogueChoices& choices, bool unnamed);

/// Three, one or none, as `choices.coordinates` needs. Throws InputError.
std::vector<std::size_t> choose_space_columns(const Columns& columns,
                                              const CatalogueChoices& choices, bool unnamed,
                                              std::vector<std::string>& doubts);

/// Whether there are columns called x, y and z.
bool has_usual_xyz(const Columns& columns);

}  // namespace isokern::io
