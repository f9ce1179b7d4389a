#pragma once

// Which column of a catalogue holds its weights.

#include <optional>
#include <string>

#include "io/catalogue/catalogue.hpp"
#include "io/table/columns.hpp"

namespace isokern::io {

/// The column called `name`, which is a name from another file. A number there means nothing here.
std::optional<std::size_t> find_namesake(const Columns& columns, const std::string& name);

/// The column that `choices.weight` gives. Without one, and if a catalogue in `weighed_like` has
/// weights, it is the namesake of their column. A file that lacks that weighs 1, unless a column
/// beyond its redshift, its patch and those that have a role could be its weight: that throws
/// InputError.
std::optional<std::size_t> choose_weight_column(const Roles& roles,
                                                const CatalogueChoices& choices);

/// The name of a column that is called like a weight; empty if none is.
std::string likely_weight_column(const Columns& columns);

}  // namespace isokern::io
