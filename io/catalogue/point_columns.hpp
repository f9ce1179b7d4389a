#pragma once

// Which columns of a catalogue's table hold what, and in which units.

#include <optional>

#include "io/catalogue/catalogue.hpp"

namespace isokern::io {

struct PointColumns {
  std::size_t ra;
  std::size_t dec;
  AngleUnit ra_unit;
  AngleUnit dec_unit;
  std::optional<std::size_t> weight;
  std::optional<std::size_t> patch;
  bool named;  ///< As in Catalogue.
  std::vector<std::string> doubts;
  /// Astropy's columns NAME.mask for the others, which say that a value is missing.
  std::vector<std::size_t> masks;
};

/// `unnamed` says that the columns' names, if any, may be a title.
bool has_positions(const Columns& columns, const CatalogueChoices& choices, bool unnamed);
/// Throws InputError.
PointColumns choose_point_columns(Roles& roles, const CatalogueChoices& choices, bool unnamed);

}  // namespace isokern::io
