#pragma once

// Which columns of a catalogue's table hold what, and in which units.

#include <optional>

#include "io/catalogue/angle_columns.hpp"
#include "io/catalogue/catalogue.hpp"

namespace isokern::io {

struct SelectedColumn {
  Selection selection;
  std::size_t column;
  std::optional<std::size_t> mask = {};
};

struct PointColumns {
  Coordinates coordinates = Coordinates::angles;
  std::optional<AngleColumns> angles = {};
  std::vector<std::size_t> space = {};    ///< As in CatalogueChoices.
  std::vector<std::size_t> weights = {};  ///< The factors.
  std::optional<std::size_t> patch = {};
  std::vector<SelectedColumn> selections = {};
  /// Astropy's columns NAME.mask for the others, which say that a value is missing.
  std::vector<std::size_t> masks = {};
  std::vector<std::size_t> needed = {};  ///< All of the above, each once.
  bool named = false;                    ///< As in Catalogue.
  bool is_by_order = false;              ///< Whether the positions are just the first columns.
  std::vector<std::string> doubts = {};
};

/// `unnamed` says that the columns' names, if any, may be a title.
bool has_positions(const Columns& columns, const CatalogueChoices& choices, bool unnamed);
/// A column that only selects rows gets no role. Throws InputError.
PointColumns choose_point_columns(Roles& roles, const CatalogueChoices& choices, bool unnamed);

}  // namespace isokern::io
