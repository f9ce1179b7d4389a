#pragma once

#include "io/table/catalogue.hpp"
#include "io/table/table.hpp"

namespace isokern::io {

/// Throws InputError if the text above the rows of `table` contradicts the default unit or order
/// of the columns in which `catalogue` was read from it.
void check_comments(Table& table, const CatalogueChoices& choices, const Catalogue& catalogue);

}  // namespace isokern::io
