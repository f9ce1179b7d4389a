#include "io/table/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <isokern/sky/patches.hpp>
#include <map>
#include <ranges>

#include "io/error.hpp"
#include "io/fits/fits.hpp"
#include "io/table/angle_columns.hpp"
#include "io/table/catalogue_comments.hpp"
#include "io/table/cells.hpp"
#include "io/table/table.hpp"
#include "io/table/weight_column.hpp"

namespace isokern::io {
namespace {

struct Positions {
  std::size_t ra;
  std::size_t dec;
};

/// `unnamed` says that the columns' names, if any, may be a title.
std::optional<Positions> find_positions(const Columns& columns, const CatalogueChoices& choices,
                                        bool unnamed) {
  auto ra = choices.ra.empty() ? find_angle(columns, ra_names) : columns.try_select(choices.ra);
  auto dec = choices.dec.empty() ? find_angle(columns, dec_names) : columns.try_select(choices.dec);
  if (ra && dec) return Positions{*ra, *dec};
  if (choices.ra.empty() && choices.dec.empty()) {
    if (unnamed && columns.size() == 2 && ra != 1U && dec != 0U) return Positions{0, 1};
  } else if (choices.first != nullptr) {
    return find_positions(columns, {}, unnamed);
  }
  return std::nullopt;
}

Positions require_positions(const std::string& path, const Columns& columns,
                            const CatalogueChoices& choices, bool unnamed) {
  const auto positions = find_positions(columns, choices, unnamed);
  if (positions && positions->ra != positions->dec) return *positions;
  if (positions)
    throw InputError(path, "RA and Dec are both column " + columns.name(positions->ra));
  for (const std::string& choice : {choices.ra, choices.dec}) {
    if (!choice.empty()) static_cast<void>(columns.select(choice));
  }
  throw InputError(path, fmt::format("cannot tell which columns are RA and Dec: {}; choose them "
                                     "with --ra and --dec",
                                     columns.describe()));
}

/// Whether the column after `angle` holds its minutes, as in RAh RAm RAs.
bool precedes_minutes(const Columns& columns, std::size_t angle) {
  const Aliases minutes = {"ram", "ramin", "decm", "decmin", "dem", "demin"};
  return angle + 1 < columns.size() &&
         std::ranges::count(minutes, name_key(columns.name(angle + 1))) > 0;
}

/// Whether a column chosen by number is not the one that has the usual name.
bool contradicts_names(const Columns& columns, const CatalogueChoices& choices, Positions at) {
  const auto contradicts = [&](const std::string& choice, Aliases names, std::size_t column) {
    const auto is_usual = [&](std::size_t k) {
      return std::ranges::count(names, name_key(columns.name(k))) > 0;
    };
    return parse_integer<int>(choice) && !is_usual(column) &&
           std::ranges::any_of(std::views::iota(std::size_t{0}, columns.size()), is_usual);
  };
  return contradicts(choices.ra, ra_names, at.ra) || contradicts(choices.dec, dec_names, at.dec);
}

/// The numbers that suit a command's first file yield to the names in a further one.
Positions settle_positions(const std::string& path, const Columns& columns,
                           const CatalogueChoices& choices, bool unnamed,
                           std::vector<std::string>& doubts) {
  const Positions at = require_positions(path, columns, choices, unnamed);
  const std::vector<std::string> names{columns.name(at.ra), columns.name(at.dec)};
  if (choices.first == nullptr || names == choices.first->position_columns ||
      !contradicts_names(columns, choices, at)) {
    return at;
  }
  const Positions named = require_positions(path, columns, {}, unnamed);
  doubts.push_back(fmt::format(
      "{}: by their numbers, RA is column {} and Dec is column {}; {} and {} are read instead",
      path, names[0], names[1], columns.name(named.ra), columns.name(named.dec)));
  return named;
}

std::optional<AngleUnit> stated_unit(const std::string& path, const Table& table,
                                     std::size_t column) {
  const std::string name = table.columns().name(column);
  if (const auto unit = unit_in_name(name)) return unit;
  const Aliases frames = {"j2000", "2000", "b1950", "1950", "icrs", "fk5", "fk4"};
  bool understood = bracketed_unit(name).empty();
  for (const std::string& word : words_of(bracketed_unit(name))) {
    if (const auto unit = parse_unit(word)) return unit;
    understood |= std::ranges::count(frames, word) > 0;
  }
  if (understood) return std::nullopt;
  throw InputError(path, fmt::format("column {} has an unknown unit; convert it to deg, arcmin, "
                                     "arcsec or rad, or correct its name",
                                     name));
}

std::optional<AngleUnit> stated_unit(const std::string& path, const FitsTable& table,
                                     std::size_t column) {
  const std::string name = table.columns().name(column);
  const std::string text = table.unit(column);
  const auto named = unit_in_name(name);
  const auto unit = text.empty() ? named : parse_unit(text);
  if (!text.empty() && (!unit || (named && named != unit))) {
    throw InputError(
        path, fmt::format("column {} has TUNIT '{}', expected {}; correct the keyword", name, text,
                          named ? io::name(*named) : "deg, arcmin, arcsec, rad or h"));
  }
  return unit;
}

/// The units of RA and Dec.
template <class Rows>
std::pair<AngleUnit, AngleUnit> settle_units(const std::string& path, const Rows& rows,
                                             Positions at, const CatalogueChoices& choices) {
  const std::optional<AngleUnit> chosen = choices.unit;
  const auto settle = [&](std::size_t column, std::size_t other) {
    const auto stated = stated_unit(path, rows, column);
    const std::string name = rows.columns().name(column);
    // RA in hours goes with Dec in degrees.
    const auto system = [](AngleUnit unit) {
      return unit == AngleUnit::hour ? AngleUnit::deg : unit;
    };
    if (stated && chosen && system(*stated) != *chosen) {
      throw InputError(path,
                       fmt::format("column {} is in {}, but {} is {}; leave that option out", name,
                                   io::name(*stated), choices.unit_option, io::name(*chosen)));
    }
    const AngleUnit beside = system(stated_unit(path, rows, other).value_or(AngleUnit::deg));
    if (!stated && !chosen && beside != AngleUnit::deg) {
      throw InputError(path, fmt::format("column {} is in {}, but {} states no unit; give --unit",
                                         rows.columns().name(other), io::name(beside), name));
    }
    return stated.value_or(chosen.value_or(AngleUnit::deg));
  };
  return {settle(at.ra, at.dec), settle(at.dec, at.ra)};
}

/// 3, 3.0 and 3e0 are one patch.
std::string patch_name(std::string_view cell) {
  const double number = parse_number(cell, cell.find(',') != std::string_view::npos).value_or(NAN);
  const bool whole = std::abs(number) < 0x1p53 && number == std::floor(number);
  return whole ? std::to_string(static_cast<std::int64_t>(number)) : std::string(cell);
}

template <class Rows>
void add_patch(Rows& rows, std::size_t column, std::map<std::string, std::int32_t>& known,
               Catalogue& catalogue) {
  const auto [entry, is_new] = known.try_emplace(patch_name(rows.text(column)), known.size());
  if (is_new) {
    if (entry->first.empty() || name_key(entry->first) == "nan")
      rows.fail(column, "names no patch");
    if (known.size() > sky::max_patches) {
      rows.fail(column, fmt::format("is past the limit of {} different patches", sky::max_patches));
    }
    catalogue.patch_names.push_back(entry->first);
  }
  catalogue.patch.push_back(entry->second);
}

std::optional<std::size_t> choose_patch_column(const Columns& columns,
                                               const CatalogueChoices& choices) {
  if (choices.patch.empty()) return std::nullopt;
  if (choices.first != nullptr && choices.first->named) {
    if (const auto column = find_namesake(columns, choices.first->patch_column)) return column;
  }
  return columns.select(choices.patch);
}

template <class Rows>
Catalogue read_rows(const std::string& path, Rows& rows, const CatalogueChoices& choices,
                    bool unnamed) {
  const Columns& columns = rows.columns();
  Catalogue catalogue;
  const Positions at = settle_positions(path, columns, choices, unnamed, catalogue.doubts);
  if ((choices.ra.empty() && precedes_minutes(columns, at.ra)) ||
      (choices.dec.empty() && precedes_minutes(columns, at.dec))) {
    throw InputError(path,
                     "the angles seem to be split into minutes and seconds; join them into "
                     "decimal degrees, or else name the columns with --ra and --dec");
  }
  const auto [ra_unit, dec_unit] = settle_units(path, rows, at, choices);
  catalogue.unit = dec_unit;
  catalogue.named = !unnamed || find_positions(columns, {}, false).has_value();
  catalogue.position_columns = {columns.name(at.ra), columns.name(at.dec)};
  const std::optional<std::size_t> patch = choose_patch_column(columns, choices);
  std::vector<std::size_t> taken{at.ra, at.dec};
  if (patch) catalogue.patch_column = columns.name(taken.emplace_back(*patch));
  const std::optional<std::size_t> weight = choose_weight_column(path, columns, choices, taken);
  if (weight) catalogue.weight_column = columns.name(*weight);
  if (!weight) catalogue.unused_weight_column = likely_weight_column(columns);
  if (weight == at.ra || weight == at.dec) {
    throw InputError(path, fmt::format("column {} is both a position and the weight; correct {}",
                                       catalogue.weight_column, choices.weight_option));
  }
  std::map<std::string, std::int32_t> patches;
  while (rows.next()) {
    if (std::abs(catalogue.ra.emplace_back(to_degrees(rows.number(at.ra), ra_unit))) > 1e9) {
      rows.fail(at.ra, "is past the limit of 1e9 degrees");
    }
    if (std::abs(catalogue.dec.emplace_back(to_degrees(rows.number(at.dec), dec_unit))) > 90) {
      rows.fail(at.dec, fmt::format("is beyond the pole as a declination in {}; give the unit with "
                                    "--unit, or the columns with --ra and --dec",
                                    name(dec_unit)));
    }
    if (weight) {
      const double size = std::abs(catalogue.weight.emplace_back(rows.number(*weight)));
      if (size != 0 && (size < 1e-100 || size > 1e100)) {
        rows.fail(*weight, "is not 0 or from 1e-100 to 1e100 in size; rescale the weights");
      }
    }
    if (patch) add_patch(rows, *patch, patches, catalogue);
  }
  return catalogue;
}

}  // namespace

Catalogue read_catalogue(const std::string& path, const CatalogueChoices& choices) {
  if (is_fits(path)) {
    FitsTable table(path, [&](const Columns& columns) {
      return find_positions(columns, choices, false).has_value();
    });
    return read_rows(path, table, choices, false);
  }
  Table table(path);
  if (table.columns().size() == 0 && !table.next()) return {};
  const bool unnamed = !table.columns().named() || table.names_may_be_prose();
  Catalogue catalogue = read_rows(path, table, choices, unnamed);
  check_comments(table, choices, catalogue);
  std::ranges::copy(table.doubts(), std::back_inserter(catalogue.doubts));
  return catalogue;
}

void share_patch_names(std::span<Catalogue* const> catalogues) {
  const auto rank = [](const std::string& name) {
    return std::pair(parse_number(name).value_or(INFINITY), name);
  };
  std::vector<std::string> names;
  for (const Catalogue* catalogue : catalogues) {
    names.insert(names.end(), catalogue->patch_names.begin(), catalogue->patch_names.end());
  }
  std::ranges::sort(names, {}, rank);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  detail::require(names.size() <= sky::max_patches, "the files name ", names.size(),
                  " patches, the limit is ", sky::max_patches);
  for (Catalogue* catalogue : catalogues) {
    std::vector<std::int32_t> shared;
    shared.reserve(catalogue->patch_names.size());
    for (const std::string& name : catalogue->patch_names) {
      shared.push_back(std::ranges::lower_bound(names, rank(name), {}, rank) - names.begin());
    }
    for (std::int32_t& patch : catalogue->patch) patch = shared[patch];
    catalogue->patch_names = names;
  }
}

}  // namespace isokern::io
