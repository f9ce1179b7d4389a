#include "io/catalogue/space_columns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/catalogue/angle_names.hpp"
#include "io/catalogue/quantity.hpp"
#include "io/catalogue/weight_column.hpp"
#include "io/error.hpp"
#include "io/table/cells.hpp"

namespace isokern::io {
namespace {

using Found = std::optional<std::vector<std::size_t>>;

Quantity quantity_for(Coordinates coordinates) {
  return coordinates == Coordinates::distance   ? Quantity::distance
         : coordinates == Coordinates::redshift ? Quantity::redshift
         : coordinates == Coordinates::cz       ? Quantity::cz
                                                : Quantity::coordinate;
}

std::string option_of(const CatalogueChoices& choices) {
  return choices.prefix + std::string(name(choices.coordinates));
}

bool has_angles(const Columns& columns) {
  return find_angle(columns, ra_names) && find_angle(columns, dec_names);
}

Found usual_xyz(const Columns& columns) {
  std::vector<std::size_t> found;
  for (const char* axis : {"x", "y", "z"}) {
    const auto column = columns.find({axis});
    if (!column) return std::nullopt;
    found.push_back(*column);
  }
  return found;
}

/// Beside RA and Dec, z may be a redshift; and only in a box are three bare columns surely not
/// those three.
Found evident_xyz(const Columns& columns, const CatalogueChoices& choices, bool unnamed) {
  if (has_angles(columns)) return std::nullopt;
  if (Found found = usual_xyz(columns)) return found;
  if (choices.is_in_box && unnamed && columns.size() == 3) return Found({0, 1, 2});
  return std::nullopt;
}

/// Choice `k`, which was made for another file. Its name there counts first, and a number counts
/// where it contradicts no name here.
std::optional<std::size_t> follow(const Columns& columns, const CatalogueChoices& choices,
                                  std::size_t k, bool unnamed) {
  const Catalogue& like = *choices.space_like;
  if (like.named) {
    if (const auto column = find_namesake(columns, like.space_columns.at(k))) return column;
  }
  const auto column = columns.try_select(choices.space[k]);
  if (!column || !parse_integer<int>(choices.space[k])) return column;
  const Quantity quantity = quantity_of(columns, *column);
  const bool is_bare = unnamed && !has_angles(columns) && !has_usual_xyz(columns);
  return is_bare || quantity == quantity_for(choices.coordinates) ? column : std::nullopt;
}

Found find_space_columns(const Columns& columns, const CatalogueChoices& choices, bool unnamed) {
  const bool is_xyz = choices.coordinates == Coordinates::xyz;
  if (is_xyz && choices.space.empty()) return evident_xyz(columns, choices, unnamed);
  const bool follows = choices.space_like != nullptr;
  std::vector<std::size_t> found;
  for (std::size_t k = 0; k < choices.space.size(); ++k) {
    const auto column =
        follows ? follow(columns, choices, k, unnamed) : columns.try_select(choices.space[k]);
    if (column) {
      found.push_back(*column);
    } else {
      // Other chosen names, as of a mock in redshift space, do not yield to the usual ones.
      const bool yields = follows && is_xyz && parse_integer<int>(choices.space[k]);
      return yields ? evident_xyz(columns, choices, unnamed) : std::nullopt;
    }
  }
  return found;
}

[[noreturn]] void refuse_absence(const Columns& columns, const CatalogueChoices& choices) {
  if (choices.space_like == nullptr) {
    for (const std::string& choice : choices.space) static_cast<void>(columns.select(choice));
  }
  const char* doubt =
      choices.space.empty() && has_usual_xyz(columns)
          ? "cannot tell whether z is a coordinate, or the redshift of its RA and Dec"
          : "cannot tell which columns place its points in space";
  throw InputError(columns.path(),
                   fmt::format("{0}: {1}; give {2}xyz X,Y,Z, or beside RA and Dec one of "
                               "{2}redshift, {2}cz and {2}distance",
                               doubt, columns.describe(), choices.prefix));
}

/// `unit` is as `name_key` gives it. One that is not known suits any column.
bool suits(const std::string& unit, Coordinates coordinates) {
  if (unit != "h" && parse_unit(unit)) return false;
  const bool is_dimensioned = unit == "ms" || unit == "ms1" || unit.find("pc") != std::string::npos;
  if (coordinates == Coordinates::cz) return !is_dimensioned;
  return coordinates != Coordinates::redshift || (!is_dimensioned && !unit.starts_with("kms"));
}

void require_fitting_units(const Columns& columns, std::span<const std::size_t> found,
                           const CatalogueChoices& choices) {
  std::optional<std::size_t> stated;
  for (const std::size_t column : found) {
    const std::string unit = name_key(columns.unit_text(column));
    if (unit.empty()) continue;
    if (!suits(unit, choices.coordinates)) {
      throw InputError(
          columns.path(),
          fmt::format("column {} has the unit '{}', which does not suit {}; --cz takes km/s, "
                      "--distance and --xyz a length, and --redshift no unit",
                      columns.name(column), columns.unit_text(column), option_of(choices)));
    }
    if (stated && unit != name_key(columns.unit_text(*stated))) {
      throw InputError(columns.path(),
                       fmt::format("columns {} and {} have different units; convert one",
                                   columns.name(*stated), columns.name(column)));
    }
    stated = column;
  }
}

}  // namespace

bool has_usual_xyz(const Columns& columns) { return usual_xyz(columns).has_value(); }

bool has_space_columns(const Columns& columns, const CatalogueChoices& choices, bool unnamed) {
  return find_space_columns(columns, choices, unnamed).has_value();
}

std::vector<std::size_t> choose_space_columns(const Columns& columns,
                                              const CatalogueChoices& choices, bool unnamed,
                                              std::vector<std::string>& doubts) {
  const Found found = find_space_columns(columns, choices, unnamed);
  if (!found) refuse_absence(columns, choices);
  for (std::size_t k = 0; choices.space_like == nullptr && k < choices.space.size(); ++k) {
    require_quantity(columns, (*found)[k], quantity_for(choices.coordinates), option_of(choices),
                     choices.space[k], doubts);
  }
  require_fitting_units(columns, *found, choices);
  return *found;
}

}  // namespace isokern::io
