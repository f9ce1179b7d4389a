#include "io/catalogue/point_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "io/catalogue/space_columns.hpp"
#include "io/catalogue/weight_column.hpp"
#include "io/error.hpp"
#include "io/table/cells.hpp"

namespace isokern::io {
namespace {

std::optional<std::size_t> choose_patch_column(const Columns& columns,
                                               const CatalogueChoices& choices) {
  if (choices.patch.empty()) return std::nullopt;
  if (choices.patch_like != nullptr && choices.patch_like->named) {
    if (const auto column = find_namesake(columns, choices.patch_like->patch_column)) return column;
  }
  return columns.select(choices.patch);
}

/// Whether the number of a column, which was chosen for `like`, means the same in a file without
/// names: both have as many columns, or the same position there.
bool keeps_its_number(const Columns& columns, std::size_t column, const PointColumns& at,
                      const Catalogue& like, const std::string& name_there) {
  if (at.named) return false;
  const auto is_both = [&](std::size_t here, const std::vector<std::string>& there, std::size_t k) {
    return here == column && k < there.size() && there[k] == name_there;
  };
  bool is_position = at.angles && (is_both(at.angles->ra, like.angle_columns, 0) ||
                                   is_both(at.angles->dec, like.angle_columns, 1));
  for (std::size_t k = 0; k < at.space.size(); ++k)
    is_position |= is_both(at.space[k], like.space_columns, k);
  return is_position || columns.size() == like.columns;
}

/// The column of selection `k`. No file stays uncut for the lack of one.
std::size_t choose_selected_column(const Columns& columns, const CatalogueChoices& choices,
                                   std::size_t k, const PointColumns& at) {
  const Selection& selection = choices.selections[k];
  const Catalogue* like = choices.selected_like;
  if (like == nullptr) return columns.select(selection.column);
  std::optional<std::size_t> column = columns.try_select(selection.column);
  if (parse_integer<int>(selection.column)) {
    const std::string& name = like->selected_columns.at(k);
    if (column && !keeps_its_number(columns, *column, at, *like, name)) column.reset();
    if (!column && like->named) column = find_namesake(columns, name);
  }
  if (column) return *column;
  throw InputError(
      columns.path(),
      fmt::format("cannot tell which column to cut to {0}: {1}; give {2} COL:LO:HI, or "
                  "{2} none to take all its rows",
                  selection.describe(), columns.describe(), choices.prefix + "select"));
}

void assign_weights(Roles& roles, const CatalogueChoices& choices, PointColumns& at) {
  const Columns& columns = roles.columns();
  const std::vector<std::size_t> taken = roles.taken();
  at.weights = choose_weight_columns(roles, choices, at.doubts);
  for (const std::size_t column : std::set(at.weights.begin(), at.weights.end())) {
    if (column != at.patch && std::ranges::count(taken, column) != 0) {
      throw InputError(columns.path(),
                       fmt::format("column {} is both a position and the weight; correct {}weight",
                                   columns.name(column), choices.prefix));
    }
    roles.assign("weight", column);
  }
}

void note_needed_columns(Roles& roles, PointColumns& at) {
  const Columns& columns = roles.columns();
  const std::vector<std::size_t> taken = roles.taken();
  std::set needed(taken.begin(), taken.end());
  for (const SelectedColumn& each : at.selections) needed.insert(each.column);
  for (const std::size_t column : needed) {
    const auto mask = columns.find({columns.name(column) + ".mask"});
    if (!mask || !columns.name(*mask).ends_with(".mask")) continue;
    at.masks.push_back(roles.assign("mask", *mask));
    for (SelectedColumn& each : at.selections) {
      if (each.column == column) each.mask = mask;
    }
  }
  needed.insert(at.masks.begin(), at.masks.end());
  at.needed.assign(needed.begin(), needed.end());
}

}  // namespace

bool has_positions(const Columns& columns, const CatalogueChoices& choices, bool unnamed) {
  return (choices.coordinates == Coordinates::xyz ||
          has_angle_columns(columns, choices, unnamed)) &&
         has_space_columns(columns, choices, unnamed);
}

PointColumns choose_point_columns(Roles& roles, const CatalogueChoices& choices, bool unnamed) {
  const Columns& columns = roles.columns();
  const bool is_xyz = choices.coordinates == Coordinates::xyz;
  PointColumns at{.coordinates = choices.coordinates};
  if (!is_xyz) {
    at.angles = choose_angle_columns(columns, choices, unnamed, at.doubts);
    roles.assign("ra", at.angles->ra);
    roles.assign("dec", at.angles->dec);
  }
  at.space = choose_space_columns(columns, choices, unnamed, at.doubts);
  for (std::size_t k = 0; k < at.space.size(); ++k)
    roles.assign(is_xyz ? std::string(1, "xyz"[k]) : std::string(name(at.coordinates)),
                 at.space[k]);
  const bool is_chosen_by_name = std::ranges::any_of(at.space, [&](std::size_t column) {
    return columns.named() && std::ranges::any_of(choices.space, [&](const std::string& choice) {
             return find_namesake(columns, choice) == column;
           });
  });
  const bool has_names =
      !unnamed || (is_xyz ? has_usual_xyz(columns) : has_angle_columns(columns, {}, false));
  at.named = has_names || is_chosen_by_name;
  at.is_by_order = !has_names && (is_xyz ? choices.space.empty() : choices.dec.empty());
  at.patch = choose_patch_column(columns, choices);
  if (at.patch) roles.assign("patch", *at.patch);
  assign_weights(roles, choices, at);
  for (std::size_t k = 0; k < choices.selections.size(); ++k)
    at.selections.push_back(
        {choices.selections[k], choose_selected_column(columns, choices, k, at)});
  note_needed_columns(roles, at);
  return at;
}

}  // namespace isokern::io
