#pragma once

// Which columns of a catalogue hold its weights.

#include <optional>
#include <string>
#include <vector>

#include "io/catalogue/catalogue.hpp"
#include "io/table/columns.hpp"

namespace isokern::io {

/// The column called `name`, which is a name from another file. A number there means nothing here.
std::optional<std::size_t> find_namesake(const Columns& columns, const std::string& name);

/// The columns whose product is the weight; none for weights of 1. They are those that
/// `choices.weight` gives. Without that, and if a catalogue in `weighed_like` has weights, they are
/// the namesakes of its columns. A file that has only some of them throws InputError. One that has
/// none weighs 1, but throws if a column beyond its positions, redshift and patch could be a
/// weight.
std::vector<std::size_t> choose_weight_columns(const Roles& roles, const CatalogueChoices& choices,
                                               std::vector<std::string>& doubts);

/// The name of a column that is called like a weight; empty if none is.
std::string likely_weight_column(const Columns& columns);

}  // namespace isokern::io
