#include "io/catalogue/angle_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "io/catalogue/angle_names.hpp"
#include "io/catalogue/space_columns.hpp"
#include "io/error.hpp"
#include "io/source.hpp"
#include "io/table/cells.hpp"

namespace isokern::io {
namespace {

struct Positions {
  std::size_t ra;
  std::size_t dec;
};

std::string position_options(const CatalogueChoices& choices) {
  return fmt::format("{0}ra and {0}dec", choices.prefix);
}

/// Whether a column called alpha or delta stands beside one such as target_ra, and so may be a
/// slope.
bool has_rival(const Columns& columns, std::size_t column) {
  if (!is_among(columns.key(column), {"alpha", "delta"})) return false;
  return std::ranges::any_of(std::views::iota(std::size_t{0}, columns.size()), [&](std::size_t k) {
    const std::string_view key = columns.key(k);
    return !columns.is_ignored(k) && !key.starts_with("pm") &&
           (key.starts_with("dec") || key.ends_with("dec") ||
            std::ranges::count(words_of(columns.name(k)), "dec") > 0);
  });
}

/// The choices that leave RA and Dec to be found.
CatalogueChoices without_angles(CatalogueChoices choices) {
  choices.ra = choices.dec = {};
  choices.angles_like = nullptr;
  return choices;
}

/// Whether there are two columns, or a third that is chosen for the distance.
bool holds_only_positions(const Columns& columns, const CatalogueChoices& choices) {
  return columns.size() == 2 + choices.space.size() &&
         (choices.space.empty() || columns.try_select(choices.space.front()) == 2U);
}

std::optional<Positions> find_positions(const Columns& columns, const CatalogueChoices& choices,
                                        bool unnamed) {
  auto ra = choices.ra.empty() ? find_angle(columns, ra_names) : columns.try_select(choices.ra);
  auto dec = choices.dec.empty() ? find_angle(columns, dec_names) : columns.try_select(choices.dec);
  if (ra && choices.ra.empty() && has_rival(columns, *ra)) return std::nullopt;
  if (dec && choices.dec.empty() && has_rival(columns, *dec)) return std::nullopt;
  if (ra && dec) return Positions{*ra, *dec};
  if (choices.ra.empty() && choices.dec.empty()) {
    if (unnamed && holds_only_positions(columns, choices) && ra != 1U && dec != 0U)
      return Positions{0, 1};
  } else if (choices.angles_like != nullptr) {
    return find_positions(columns, without_angles(choices), unnamed);
  }
  return std::nullopt;
}

Positions require_positions(const Columns& columns, const CatalogueChoices& choices, bool unnamed) {
  const auto positions = find_positions(columns, choices, unnamed);
  if (positions && positions->ra != positions->dec) return *positions;
  if (positions)
    throw InputError(columns.path(), "RA and Dec are both column " + columns.name(positions->ra));
  for (const std::string& choice : {choices.ra, choices.dec}) {
    if (!choice.empty()) static_cast<void>(columns.select(choice));
  }
  throw InputError(columns.path(),
                   fmt::format("cannot tell which columns are RA and Dec: {}; choose them "
                               "with {}{}",
                               columns.describe(), position_options(choices),
                               choices.coordinates == Coordinates::angles && has_usual_xyz(columns)
                                   ? ", or for x, y and z give --mode r, smu or rppi"
                                   : ""));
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
Positions settle_positions(const Columns& columns, const CatalogueChoices& choices, bool unnamed,
                           std::vector<std::string>& doubts) {
  const Positions at = require_positions(columns, choices, unnamed);
  const std::vector<std::string> names{columns.name(at.ra), columns.name(at.dec)};
  if (choices.angles_like == nullptr || names == choices.angles_like->angle_columns ||
      !contradicts_names(columns, choices, at)) {
    return at;
  }
  const Positions named = require_positions(columns, without_angles(choices), unnamed);
  doubts.push_back(fmt::format(
      "{}: by their numbers, RA is column {} and Dec is column {}; {} and {} are read instead",
      columns.path(), names[0], names[1], columns.name(named.ra), columns.name(named.dec)));
  return named;
}

std::optional<AngleUnit> unit_in_brackets(const Columns& columns, std::size_t column) {
  const std::string name = columns.name(column);
  const Aliases frames = {"j2000", "2000", "b1950", "1950", "icrs", "fk5", "fk4"};
  bool understood = bracketed_unit(name).find_first_not_of('-') == std::string_view::npos;
  for (const std::string& word : words_of(bracketed_unit(name))) {
    if (const auto unit = parse_unit(word)) return unit;
    understood |= std::ranges::count(frames, word) > 0;
  }
  if (understood) return std::nullopt;
  const std::string_view advice = encoding_advice(name);
  throw InputError(
      columns.path(),
      fmt::format("column {} has an unknown unit{}", name,
                  advice.empty() ? "; convert it to deg, arcmin, arcsec or rad, or correct its name"
                                 : advice));
}

std::optional<AngleUnit> stated_unit(const Columns& columns, std::size_t column) {
  const std::string& text = columns.unit(column);
  const auto named = unit_in_name(columns.name(column));
  if (text.empty()) return named ? named : unit_in_brackets(columns, column);
  const auto unit = parse_unit(text);
  if (unit && (!named || named == unit)) return unit;
  throw InputError(
      columns.path(),
      fmt::format("column {} has the unit '{}', expected {}; correct the file's header",
                  columns.name(column), text,
                  named ? io::name(*named) : "deg, arcmin, arcsec, rad or h"));
}

/// The units of RA and Dec.
std::pair<AngleUnit, AngleUnit> settle_units(const Columns& columns, Positions at,
                                             const CatalogueChoices& choices) {
  const std::optional<AngleUnit> chosen = choices.unit;
  const auto settle = [&](std::size_t column, std::size_t other) {
    const auto stated = stated_unit(columns, column);
    const std::string name = columns.name(column);
    // RA in hours goes with Dec in degrees.
    const auto system = [](AngleUnit unit) {
      return unit == AngleUnit::hour ? AngleUnit::deg : unit;
    };
    if (stated && chosen && system(*stated) != *chosen) {
      throw InputError(columns.path(),
                       fmt::format("column {} is in {}, but {} is {}; leave that option out", name,
                                   io::name(*stated), choices.unit_option, io::name(*chosen)));
    }
    const AngleUnit beside = system(stated_unit(columns, other).value_or(AngleUnit::deg));
    if (!stated && !chosen && beside != AngleUnit::deg) {
      throw InputError(columns.path(),
                       fmt::format("column {} is in {}, but {} states no unit; give --unit",
                                   columns.name(other), io::name(beside), name));
    }
    return stated.value_or(chosen.value_or(AngleUnit::deg));
  };
  return {settle(at.ra, at.dec), settle(at.dec, at.ra)};
}

}  // namespace

bool has_angle_columns(const Columns& columns, const CatalogueChoices& choices, bool unnamed) {
  return find_positions(columns, choices, unnamed).has_value();
}

AngleColumns choose_angle_columns(const Columns& columns, const CatalogueChoices& choices,
                                  bool unnamed, std::vector<std::string>& doubts) {
  const Positions at = settle_positions(columns, choices, unnamed, doubts);
  if ((choices.ra.empty() && precedes_minutes(columns, at.ra)) ||
      (choices.dec.empty() && precedes_minutes(columns, at.dec))) {
    throw InputError(columns.path(),
                     "the angles seem to be split into minutes and seconds; join them into decimal "
                     "degrees, or else name the columns with " +
                         position_options(choices));
  }
  const auto [ra_unit, dec_unit] = settle_units(columns, at, choices);
  return {at.ra, at.dec, ra_unit, dec_unit};
}

}  // namespace isokern::io
